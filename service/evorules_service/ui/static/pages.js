// Conveniences only: every page also works without this script.
"use strict";

const REFRESH_MILLISECONDS = 600;

// Only a secure page has a clipboard. Elsewhere the text is left selected.
async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(source);
    button.textContent = "Selected: now copy it";
  }
}

function part(html, id) {
  return new DOMParser().parseFromString(html, "text/html").getElementById(id);
}

// Replaces a job's progress until the job ends, and then loads the page that tells of its end.
async function follow() {
  const shown = document.getElementById("progress");
  let reached = false;
  try {
    const answer = await fetch(shown.dataset.refresh);
    reached = answer.status < 500;
    if (reached) {
      const fresh = part(await answer.text(), "progress");
      if (!fresh?.dataset.refresh) return location.reload();
      if (!fresh.isEqualNode(shown)) shown.replaceWith(fresh);
    }
  } catch {
    reached = false;
  }
  document.getElementById("unreachable").hidden = reached;
  setTimeout(follow, reached ? REFRESH_MILLISECONDS : 5 * REFRESH_MILLISECONDS);
}

function acceptDrops() {
  const input = () => document.querySelector("[data-drop] [type=file]");
  const sendUnlessChoosingOptions = ({ files, form }) => files.length && !form.querySelector("details").open && form.requestSubmit();
  document.addEventListener("change", (event) => event.target === input() && sendUnlessChoosingOptions(input()));
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", name === "dragover");
    });
  }
  document.addEventListener("drop", ({ dataTransfer }) => {
    if (dataTransfer.files.length > 1) return complain(input().form, "Drop one file at a time.");
    input().files = dataTransfer.files;
    sendUnlessChoosingOptions(input());
  });
}

// A column that is the target, the group, the weight, the time or protected is not one that the rules may use.
// Its box is only hidden, so that it has its tick again once the column has no such role.
function markRoles() {
  const inForce = (control) => (control.type === "checkbox" ? control.checked : !control.closest(".schemes") || control.form.elements["evaluation.kind"].value === "time");
  const roles = [...document.querySelectorAll("[data-role]")].filter(inForce);
  for (const box of document.querySelectorAll("[name=use]")) box.closest("label").hidden = roles.some((control) => control.value === box.value);
}

// A form takes a new file or a stored dataset, so choosing one drops the other.
function dropOtherTable({ target }) {
  const other = target.form?.elements[{ file: "dataset_id", dataset_id: "file" }[target.name]];
  if (other && target.value) other.value = "";
}

const BUTTONS = { "[data-print]": () => print(), "[data-back]": () => history.back(), "[data-copy]": copy };

function enhance() {
  for (const button of document.querySelectorAll(Object.keys(BUTTONS))) button.hidden = false;
  for (const mark of document.querySelectorAll("[data-if-draft]")) mark.hidden = !kept(mark.dataset.ifDraft);
  markRoles();
}

document.addEventListener("click", ({ target }) => Object.entries(BUTTONS).forEach(([selector, act]) => target.matches(selector) && act(target)));
document.addEventListener("input", markRoles, true);
document.addEventListener("input", dropOtherTable, true);
document.addEventListener("drawn", enhance);
enhance();
if (document.querySelector("[data-drop]")) acceptDrops();
if (document.querySelector("[data-refresh]")) setTimeout(follow, REFRESH_MILLISECONDS);
