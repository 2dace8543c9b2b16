// Conveniences only: every page also works without this script.
"use strict";

const REFRESH_MILLISECONDS = 600;

function offer(selector, act) {
  for (const button of document.querySelectorAll(selector)) {
    button.hidden = false;
    button.addEventListener("click", () => act(button));
  }
}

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

// Sent from here, an upload shows its progress, and a refused file stays chosen while its options are corrected.
function upload(form) {
  const request = new XMLHttpRequest();
  const progress = form.querySelector("progress");
  const button = form.querySelector("button");
  request.upload.onprogress = (event) => (progress.value = event.loaded / event.total);
  request.onloadend = () => {
    progress.hidden = true;
    button.disabled = false;
    button.textContent = "Upload";
    if (request.status === 200) return location.assign(request.responseURL);
    if (request.status === 401) return location.reload();
    const refusal = part(request.responseText, "main")?.querySelector("[role=alert]");
    complain(refusal?.textContent ?? "The upload was cut off. Check the connection and the file's size, and try again.");
    if (request.status === 422) form.querySelector("details").open = true;
  };
  request.upload.onload = () => (button.textContent = "Reading the file…");
  request.open("POST", form.action);
  request.send(new FormData(form));
  progress.hidden = false;
  button.disabled = true;
}

function complain(text) {
  const message = Object.assign(document.createElement("p"), { className: "message bad", role: "alert", tabIndex: -1 });
  message.textContent = text;
  document.getElementById("messages").replaceChildren(message);
  message.focus();
}

function acceptFiles(form) {
  const input = form.elements.file;
  const sendUnlessChoosingOptions = () => input.files.length && !form.querySelector("details").open && form.requestSubmit();
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    upload(form);
  });
  input.addEventListener("change", sendUnlessChoosingOptions);
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", name === "dragover");
    });
  }
  document.addEventListener("drop", ({ dataTransfer }) => {
    if (dataTransfer.files.length > 1) return complain("Drop one file at a time.");
    input.files = dataTransfer.files;
    sendUnlessChoosingOptions();
  });
}

offer("[data-print]", () => print());
offer("[data-back]", () => history.back());
offer("[data-copy]", copy);
document.querySelectorAll("[data-upload]").forEach(acceptFiles);
if (document.querySelector("[data-refresh]")) setTimeout(follow, REFRESH_MILLISECONDS);
