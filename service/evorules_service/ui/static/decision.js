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
    const percent = field.value.replace(",", ".");
    const odds = field.name === "cutoff" ? document.querySelector("[data-cutoff]")?.dataset.cutoff : Math.log(percent / (100 - percent));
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

// The message stands beside its control, and over the last figures, which stay but are greyed.
function showFault(answer, text) {
  const message = () => Object.assign(document.createElement("p"), { className: "fault live", textContent: text });
  const place = answer.querySelector("[aria-invalid]") ?? answer.querySelector("#fault")?.closest("fieldset[id]");
  const control = document.getElementById(place?.id);
  control?.setAttribute("aria-invalid", "true");
  (control ?? document.getElementById("brief"))?.after(Object.assign(message(), { id: "fault" }));
  document.querySelector("#outcome h2").after(message());
  if (control === document.activeElement) control.nextElementSibling.scrollIntoView({ block: "nearest" });
}

// Only the figures are replaced, as the user may be typing.
function showFigures(answer) {
  const fault = answer.querySelector("#fault, #refusal [role=alert]");
  const isStale = Boolean(fault || !answer.getElementById("outcome"));
  for (const old of document.querySelectorAll("#fault, .fault.live")) old.remove();
  document.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
  decisionForm().classList.toggle("stale", isStale);
  if (isStale) return showFault(answer, fault?.textContent ?? CUT_OFF);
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
  const answer = await fetch(form.getAttribute("action"), { method: "POST", body, headers: { Accept: "text/html" } }).catch(() => null);
  const html = (await answer?.text().catch(() => "")) ?? "";
  isFollowing = false;
  if (answer?.url.includes("/sign-in?")) return leave(answer.url);
  if (form === decisionForm()) showFigures(new DOMParser().parseFromString(html, "text/html"));
  if (`${body}` !== `${new URLSearchParams(valuesOf(decisionForm()))}`) followDecision();
}

document.addEventListener("input", ({ target }) => {
  if (target.form !== decisionForm()) return;
  if (target.dataset.moves) slide(target);
  if (target.name === "cutoff.kind" && !target.value) target.form.elements.cutoff.value = "";
  const band = /^b(\d+)\.name$/.exec(target.name)?.[1];
  for (const option of band ? target.form.querySelectorAll(`[name$=".band"] [value="${band}"]`) : []) option.textContent = target.value;
  followTimer ??= setTimeout(() => {
    followTimer = null;
    followDecision();
  }, FOLLOW_MILLISECONDS);
}, true);
document.addEventListener("drawn", placeSliders);
placeSliders();
