// Text reaches the page only as text nodes. Only one page of rows is drawn at a time.
const PRINTED_ROWS = 300;
const data = JSON.parse(document.getElementById("data").textContent);
const findings = data.findings.map(readFinding);
const paths = data.paths.map(readPath);
const byId = new Map(findings.map((finding) => [finding.id, finding]));

function readFinding(numbers) {
  const texts = numbers.map((number) => data.texts[number]);
  const finding = { texts, evidence: texts.slice(data.columns.length) };
  data.columns.forEach((name, index) => (finding[name] = texts[index]));
  return finding;
}

function readPath([client, regions, status, ...states]) {
  const hops = states.map(([name, status, id]) => ({ name, status, id }));
  const broken = hops.filter((hop) => hop.status && hop.status !== "pass");
  return { client, regions, status, hops, broken, texts: [client, regions] };
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function findingLink(id, ...children) {
  return Object.assign(element("a", "", ...children), { href: `#findings?${new URLSearchParams({ q: id })}` });
}

function drawPath(path) {
  const client = element("div", "client", element("b", "", path.client), element("small", "", path.regions));
  const faults = [...Map.groupBy(path.broken, (hop) => byId.get(hop.id).message)].map(([message, hops]) =>
    element("p", `fault ${hops[0].status}`, ...hops.flatMap((hop) => [findingLink(hop.id, hop.name), " "]), message),
  );
  return element("div", "path", client, element("ol", "hops", ...path.hops.map(drawHop)), ...faults);
}

function drawHop(hop) {
  const parts = [element("span", "node"), element("b", "", hop.name)];
  const mark = hop.id ? findingLink(hop.id, ...parts) : element("span", "", ...parts);
  mark.title = mark.ariaLabel = `${hop.name}: ${hop.status ?? "not judged"}`;
  return element("li", hop.status ?? "none", mark);
}

function drawFinding(finding, isAlone) {
  const { status, severity, change, excuse } = finding;
  const tags = [status !== "pass" && severity, excuse, excuse !== "in the baseline" && change].filter(Boolean);
  const subject = element("p", "", element("b", "", finding.subject), " ", element("small", "", finding.detail));
  const heading = element(
    "summary",
    "",
    element("span", `badge ${status}`, status),
    element("span", "about", subject, element("span", "", finding.message)),
    element("span", "tags", element("code", "", finding.check), ...tags.map((tag) => element("span", "tag", tag))),
  );
  return Object.assign(element("details", "finding", heading, drawEvidence(finding)), { open: isAlone });
}

function drawEvidence(finding) {
  const code = (...texts) => texts.filter(Boolean).map((text) => element("p", "", element("code", "", text)));
  const prose = (text) => (text ? [element("p", "", text)] : []);
  const [sentence, ...commands] = finding.remedy.split("\n");
  const facts = {
    Check: prose(data.titles[finding.check]),
    Resource: code(finding.resource),
    "Defined at": code(finding.origin),
    Evidence: code(...finding.evidence),
    Waived: prose(finding.waiver),
    Fix: [...prose(sentence), ...commands.map(drawCommand)],
    "Evidence for": prose(data.controls[finding.check]?.join(" · ")),
    ID: code(finding.id),
  };
  const given = Object.entries(facts).filter(([, parts]) => parts.length);
  const rows = given.flatMap(([name, parts]) => [element("dt", "", name), element("dd", "", ...parts)]);
  return element("dl", "facts", ...rows);
}

function drawCommand(command) {
  return element("div", "command", element("pre", "", command), element("button", "copy", "Copy"));
}

function keepsPath(path, { status, hop }) {
  return (!status || path.status === status) && (!hop || path.broken.some(({ name }) => name === hop));
}

function keepsFinding(finding, { status, severity, check, control, change }) {
  const groups = { "": true, "not passing": finding.status !== "pass", waived: Boolean(finding.waiver) };
  return (
    (groups[status] ?? finding.status === status) &&
    (!severity || finding.severity === severity) &&
    (!check || finding.check === check) &&
    (!change || finding.change === change) &&
    (!control || data.controls[finding.check]?.includes(control))
  );
}

function mentions(item, words) {
  item.searched ??= item.texts.join("\n").toLowerCase();
  return words.every((word) => item.searched.includes(word));
}

/** Makes a section's form filter the items, and its pager turn through them. Returns a way to set the filters. */
function list(name, items, keeps, draw, pageSize) {
  const parts = ["form", ".rows", "[role=status]", ".previous", ".next"];
  const section = document.getElementById(name);
  const [form, rows, status, previous, next] = parts.map((selector) => section.querySelector(selector));
  let kept = items;
  let first = 0;

  function show(from, size = pageSize) {
    const page = kept.slice(from, from + size);
    const [start, end, total] = [from + 1, from + page.length, kept.length].map((n) => n.toLocaleString("en"));
    rows.replaceChildren(...page.map((item) => draw(item, kept.length === 1)));
    status.textContent = kept.length ? `${start} to ${end} of ${total} ${name}` : `No ${name} match`;
    if (kept.length < items.length) status.append(`, out of ${items.length.toLocaleString("en")} in all`);
    previous.disabled = from === 0;
    next.disabled = from + size >= kept.length;
  }

  function filter() {
    const chosen = Object.fromEntries(new FormData(form));
    const words = chosen.q.toLowerCase().split(/\s+/).filter(Boolean);
    kept = items.filter((item) => keeps(item, chosen) && (!words.length || mentions(item, words)));
    show((first = 0));
  }

  function turn(pages) {
    show((first += pages * pageSize));
    if (form.getBoundingClientRect().top < 0) section.scrollIntoView();
  }

  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  previous.addEventListener("click", () => turn(-1));
  next.addEventListener("click", () => turn(1));
  addEventListener("beforeprint", () => kept.length > pageSize && show(0, PRINTED_ROWS));
  addEventListener("afterprint", () => kept.length > pageSize && show(first));
  return (values) => {
    for (const field of form.elements) field.value = values[field.name] ?? "";
    filter();
  };
}

function offer(name, values) {
  const options = [...new Set(values)].sort(new Intl.Collator("en", { numeric: true }).compare);
  document.querySelector(`#findings [name=${name}]`).append(...options.map((value) => new Option(value)));
}

function follow(hash) {
  const [section, query] = hash.split("?");
  if (section !== "#findings" || !query) return;
  filterFindings(Object.fromEntries(new URLSearchParams(query)));
  document.getElementById("findings").scrollIntoView();
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(command); // a page that is served over plain http has no clipboard
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

document.body.classList.add("live");
offer("check", findings.map((finding) => finding.check));
offer("control", Object.values(data.controls).flat());
list("paths", paths, keepsPath, drawPath, 6)({});
const filterFindings = list("findings", findings, keepsFinding, drawFinding, 25);
filterFindings(findings.some((finding) => finding.status !== "pass") ? { status: "not passing" } : {});
follow(location.hash);
addEventListener("hashchange", () => follow(location.hash));
addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  if (target.closest("a")?.hash === location.hash) follow(location.hash);
});
