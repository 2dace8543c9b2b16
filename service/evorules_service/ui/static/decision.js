// The Decision page's sliders, and figures that follow each change. Without this script a button draws them.
"use strict";

const FOLLOW_MILLISECONDS = 120;

let followTimer;
let isFollowing = false;

const decisionForm = () => document.getElementById("decision");

// A slider runs on the log-odds, so that a rare label's small probabilities are within reach.
function placeSliders() {
  for (const slider of document.querySelectorAll("[data-moves]")) {
    const field = document.getElementById(slider.dataset.moves);
    const odds = field.name === "cutoff" ? document.querySelector("[data-cutoff]")?.dataset.cutoff : Math.log(field.value / (100 - field.value));
    if (slider !== document.activeElement && Number.isFinite(Number(odds))) slider.value = odds;
    slider.hidden = false;
  }
  for (const button of document.querySelectorAll("[data-without-script]")) button.parentElement.hidden = true;
}

function slide(slider) {
  const percent = 100 / (1 + Math.exp(-slider.value));
  const field = document.getElementById(slider.dataset.moves);
  field.value = Number(percent.toPrecision(percent > 99 ? 4 : 2));
  if (field.name === "cutoff") field.form.elements["cutoff.kind"].value = "probability";
  const score = field.form.elements[field.name.replace(/from$/, "score")];
  if (score && score !== field) score.value = "";
}

// Only the figures are replaced, as the user may be typing. While the draft is faulty the last ones stay, greyed.
function showFigures(answer) {
  const fault = answer.querySelector("#fault, #refusal [role=alert]");
  const outcome = document.getElementById("outcome");
  if (fault || !answer.getElementById("outcome")) {
    outcome.querySelector(".message.bad")?.remove();
    outcome.classList.add("stale");
    outcome.querySelector("h2").after(Object.assign(document.createElement("p"), { className: "message bad", textContent: fault?.textContent ?? CUT_OFF }));
    return;
  }
  outcome.classList.remove("stale");
  document.getElementById("fault")?.remove();
  document.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
  for (const shown of document.querySelectorAll("[data-follows]")) {
    const [fresh, wasOpen] = [answer.getElementById(shown.id), shown.querySelector("details")?.open];
    if (wasOpen) fresh.querySelector("details")?.setAttribute("open", "");
    shown.hidden = fresh.hidden;
    if (shown.innerHTML !== fresh.innerHTML) shown.replaceChildren(...fresh.childNodes);
  }
  placeSliders();
}

// One request at a time, and one more if the form has changed meanwhile.
async function followDecision() {
  if (isFollowing) return;
  isFollowing = true;
  const form = decisionForm();
  const body = new URLSearchParams(valuesOf(form));
  const html = await fetch(form.getAttribute("action"), { method: "POST", body, headers: { Accept: "text/html" } }).then((answer) => answer.text(), () => "");
  isFollowing = false;
  if (form === decisionForm()) showFigures(new DOMParser().parseFromString(html, "text/html"));
  if (`${body}` !== `${new URLSearchParams(valuesOf(decisionForm()))}`) followDecision();
}

document.addEventListener("input", ({ target }) => {
  if (target.form !== decisionForm()) return;
  if (target.dataset.moves) slide(target);
  if (target.name === "cutoff.kind" && !target.value) target.form.elements.cutoff.value = "";
  followTimer ??= setTimeout(() => {
    followTimer = null;
    followDecision();
  }, FOLLOW_MILLISECONDS);
}, true);
document.addEventListener("drawn", placeSliders);
placeSliders();
