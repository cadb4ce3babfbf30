ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /src
COPY . .
# pip's bytecode is kept: a read-only container would otherwise compile every import on every run.
RUN python -m venv --without-pip /opt/privatepath \
    && pip --python /opt/privatepath/bin/python install --no-cache-dir -c constraints.txt .

FROM ${BASE}
COPY --from=build /opt/privatepath /opt/privatepath
ENV PATH=/opt/privatepath/bin:$PATH
# Numeric, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
WORKDIR /tmp
# No shell in between, so SIGTERM reaches a repair in progress.
ENTRYPOINT ["privatepath"]
CMD ["--help"]
