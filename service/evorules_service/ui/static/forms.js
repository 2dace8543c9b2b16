// Sends every posted form, and keeps what was typed. Without this script the forms still work, as plain posts.
// A form's own properties are read as attributes, since a control named "action" or "dataset" hides them.
"use strict";

const CUT_OFF = "The service did not answer, so this may not have been done. Check the connection and any file’s size, and try again.";

const postedForms = () => [...document.querySelectorAll("form[method=post]")];
const isDraft = (form) => form.hasAttribute("data-draft");
const typedControls = (form) => [...form.elements].filter((control) => control.matches("select, textarea, input:not([type=hidden], [type=file], [type=password])"));
const valuesOf = (form) => [...new FormData(form)].filter(([name, value]) => typeof value === "string" && !["once", "key"].includes(name));

// A draft of rules outlasts the tab. Anything else may be a record, and goes with it.
function shelf(form) {
  const action = form.getAttribute("action");
  return isDraft(form) ? [localStorage, `draft ${action}`] : [sessionStorage, `${location.pathname}${location.search} ${action}`];
}

// A browser may refuse storage, or have it full. The form must be sent all the same.
function stored(act) {
  try {
    return act();
  } catch {
    return null;
  }
}

function keep(form, sent = false) {
  stored(() => {
    const [storage, key] = shelf(form);
    if (form.getAttribute("data-draft") === "unchanged") storage.removeItem(key);
    else storage.setItem(key, JSON.stringify({ sent, values: valuesOf(form) }));
  });
}

function kept(form) {
  return stored(() => {
    const [storage, key] = shelf(form);
    return JSON.parse(storage.getItem(key));
  });
}

function reveal(element) {
  for (let section = element.closest("details"); section; section = section.parentElement.closest("details")) section.open = true;
}

// Tells whether anything had to be changed.
function fillIn(form, values) {
  const given = new URLSearchParams(values);
  const changed = typedControls(form).filter((control) => {
    const property = control.matches("[type=checkbox], [type=radio]") ? "checked" : "value";
    const wanted = property === "checked" ? given.getAll(control.name).includes(control.value) : given.get(control.name);
    const isGone = control.options && ![...control.options].some((option) => option.value === wanted);
    if (wanted === null || isGone || control[property] === wanted) return false;
    control[property] = wanted;
    return true;
  });
  changed.forEach(reveal);
  return changed.length > 0;
}

// What was sent comes back only with Back; what was not sent comes back however the page is reached.
function resume(form) {
  const earlier = kept(form);
  if (form.getAttribute("data-draft") === "given") {
    history.replaceState(null, "", form.getAttribute("action"));
    keep(form, true);
  } else if (earlier && isDraft(form)) {
    form.setAttribute("hidden", "");
    send(form, new URLSearchParams([...earlier.values, ["action", "resume"]]));
  } else if (earlier?.sent) {
    if (performance.getEntriesByType("navigation")[0]?.type === "back_forward") fillIn(form, earlier.values);
  } else if (earlier && fillIn(form, earlier.values)) {
    form.prepend(document.getElementById("filled-in").content.cloneNode(true));
  }
}

function complain(form, ...content) {
  document.getElementById("fault")?.remove();
  const message = Object.assign(document.createElement("p"), { id: "fault", className: "message bad", role: "alert", tabIndex: -1 });
  message.append(...content);
  if (form.matches(".card, .stack")) form.prepend(message);
  else form.before(message);
  message.focus();
}

// The answer takes the page's place in the history, so Back never comes to a form that would be sent again.
function show(answer, sent, isResumed) {
  const [old, fresh] = [document.getElementById("main"), answer.getElementById("main")];
  const opened = [...old.querySelectorAll("details[open] > summary")].map((summary) => summary.textContent);
  const others = postedForms().filter((form) => form !== sent);
  const focused = ["[aria-invalid=true]", "#fault", "[autofocus]"].map((selector) => fresh.querySelector(selector)).find(Boolean);
  for (const element of fresh.querySelectorAll("[autofocus]")) element.autofocus = false; // it acts only as a page loads
  old.replaceWith(fresh);
  document.title = answer.title;
  for (const summary of fresh.querySelectorAll("summary")) summary.parentElement.open ||= opened.includes(summary.textContent);
  for (const input of old.querySelectorAll("[type=file]")) Object.assign(document.getElementById(input.id) ?? {}, { files: input.files });
  for (const form of postedForms()) {
    const same = others.find((other) => other.getAttribute("action") === form.getAttribute("action"));
    if (same) fillIn(form, valuesOf(same));
    else if (fresh.contains(form) && !isResumed) keep(form);
  }
  document.dispatchEvent(new Event("drawn"));
  focused?.focus();
  history.replaceState(null, "", location);
}

function send(form, body) {
  const request = new XMLHttpRequest();
  const progress = form.querySelector("progress") ?? {};
  request.upload.onprogress = (event) => (progress.value = event.loaded / event.total);
  request.onloadend = () => {
    if (request.status === 204) {
      keep(form, true);
      if (form.hasAttribute("data-forget-all")) stored(() => [sessionStorage, localStorage].forEach((storage) => storage.clear()));
      return leave(request.getResponseHeader("Location"));
    }
    if (request.responseURL.includes("/sign-in?")) return leave(request.responseURL);
    const answer = new DOMParser().parseFromString(request.responseText, "text/html");
    const refusal = answer.querySelector("#refusal [role=alert]");
    if (answer.getElementById("main") && !refusal) return show(answer, form, body.get("action") === "resume");
    progress.hidden = true;
    ["aria-busy", "hidden"].forEach((attribute) => form.removeAttribute(attribute));
    complain(form, ...(refusal?.childNodes ?? [CUT_OFF]));
  };
  request.open("POST", form.getAttribute("action"));
  request.setRequestHeader("Accept", "text/html");
  request.setRequestHeader("X-Requested-With", "evorules");
  request.send(body);
  progress.hidden = !body.get("file")?.name;
  form.setAttribute("aria-busy", "true");
}

function leave(address) {
  if (new URL(address, location).href === location.href.split("#")[0]) location.reload();
  else location.assign(address);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!postedForms().includes(form)) return;
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  const fields = new FormData(form, event.submitter);
  send(form, form.hasAttribute("enctype") ? fields : new URLSearchParams(fields));
});

document.addEventListener("input", ({ target: { form } }) => {
  if (!postedForms().includes(form)) return;
  if (isDraft(form)) form.setAttribute("data-draft", "changed");
  keep(form);
});

document.addEventListener("reset", ({ target: form }) => {
  stored(() => sessionStorage.removeItem(shelf(form)[1]));
  form.querySelector(".filled-in")?.remove();
  setTimeout(() => document.dispatchEvent(new Event("drawn")));
});

// A browser says nothing of a faulty control that it cannot show.
document.addEventListener("invalid", (event) => reveal(event.target), true);

function revealLinked() {
  const control = document.getElementById(location.hash.slice(1));
  if (!control) return;
  reveal(control);
  control.scrollIntoView({ block: control.id.startsWith("field-") ? "center" : "start" });
  control.focus();
}

// A notice is said once, and a draft goes once it is saved, unless it was worked on after it was sent.
function forgetWhatIsDone() {
  const address = new URL(location);
  if (!address.searchParams.has("done")) return;
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
  const key = `draft ${document.querySelector("[data-forget]")?.dataset.forget}`;
  stored(() => JSON.parse(localStorage.getItem(key))?.sent && localStorage.removeItem(key));
}

addEventListener("hashchange", revealLinked);
addEventListener("pageshow", (event) => event.persisted && location.reload());
forgetWhatIsDone();
postedForms().forEach(resume);
revealLinked();
