"""Points Cloud Custodian, which has no endpoint option, at the sandbox named by SANDBOX_TEMPLATE."""

import os
import re

if template := os.environ.get("SANDBOX_TEMPLATE"):
    import httplib2

    _request = httplib2.Http.request
    TOKEN = b'{"access_token": "sandbox", "expires_in": 3600}'

    def request(self, uri, *arguments, **options):
        service, path = re.fullmatch(r"https://([\w.-]+)\.googleapis\.com(/.*)", uri).groups()
        if service == "oauth2":
            return httplib2.Response({"status": 200}), TOKEN
        url = template.replace("{service}", service) + path.replace("/dns/v1beta2/", "/dns/v1/")
        return _request(self, url, *arguments, **options)

    httplib2.Http.request = request
