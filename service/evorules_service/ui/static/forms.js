// Sends every posted form. Without this script the forms still work, as plain posts.
// A form's own properties are read as attributes, since a control named "action" or "dataset" hides them.
"use strict";

const CUT_OFF = "The service did not answer, so this may not have been done. Check the connection and any file’s size, and try again.";

const postedForms = () => [...document.querySelectorAll("form[method=post]")];
const valuesOf = (form) => [...new FormData(form)].filter(([name, value]) => typeof value === "string" && !["once", "key"].includes(name));

function reveal(element) {
  for (let section = element.closest("details"); section; section = section.parentElement.closest("details")) section.open = true;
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
function show(answer, sent) {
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
    if (same) fillIn(form, typedIn(same));
    else if (fresh.contains(form)) keep(form);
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
      const address = request.getResponseHeader("Location");
      noteSent(form, new URL(address, location).searchParams.has("done"));
      return leave(address);
    }
    if (request.responseURL.includes("/sign-in?")) return leave(request.responseURL);
    const answer = new DOMParser().parseFromString(request.responseText, "text/html");
    const refusal = answer.querySelector("#refusal [role=alert]");
    if (answer.getElementById("main") && !refusal) return show(answer, form);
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

// By the second click the page may be drawn anew, with another rule's button under the pointer.
document.addEventListener("click", (event) => event.detail > 1 && event.target.closest("form[method=post] button") && event.preventDefault(), true);

// Enter presses a form's first button, but beside a new model's name it means Save.
document.addEventListener("keydown", (event) => {
  const save = event.key === "Enter" && event.target.name === "name" && event.target.form.querySelector("[value=save]");
  if (!save) return;
  event.preventDefault();
  save.click();
});

// A browser says nothing of a faulty control that it cannot show.
document.addEventListener("invalid", (event) => reveal(event.target), true);

function revealLinked() {
  const control = document.getElementById(location.hash.slice(1));
  if (!control) return;
  reveal(control);
  const [choice] = control.offsetParent ? [] : (control.closest("[data-for]")?.dataset.for.split(" ") ?? []);
  if (choice) control.closest("form").querySelector(`[type=radio][value="${choice}"]`).click(); // or it would have no effect
  control.scrollIntoView({ block: control.id.startsWith("field-") ? "center" : "start" });
  control.focus();
}

function sayNoticeOnce() {
  const address = new URL(location);
  if (!address.searchParams.has("done")) return;
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

addEventListener("hashchange", revealLinked);
addEventListener("pageshow", (event) => event.persisted && location.reload());
sayNoticeOnce();
postedForms().forEach(resume);
revealLinked();
