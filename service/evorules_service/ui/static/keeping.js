// Keeps unsaved work. Each tab has its own, only the user replaces it, and a page always says when it shows some.
// A draft (an edit or a decision) also outlasts its tab. Anything else may be a record, and goes with the tab.
"use strict";

const isDraft = (form) => form.hasAttribute("data-draft");
const keyOf = (form) => form.getAttribute("data-key") ?? (isDraft(form) ? "" : location.pathname + location.search) + form.getAttribute("action");

// A browser may refuse storage, or have it full. The form must be sent all the same.
function stored(act) {
  try {
    return act();
  } catch {
    return null;
  }
}

const kept = (key) => stored(() => JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key)));

// The lasting copy stays if another tab has written a newer one.
function forget(key) {
  stored(() => {
    if (localStorage.getItem(key) === sessionStorage.getItem(key)) localStorage.removeItem(key);
    sessionStorage.removeItem(key);
  });
}

function keep(form, sent = false) {
  if (form.getAttribute("data-draft") === "unchanged") return forget(keyOf(form));
  const work = JSON.stringify({ sent, values: isDraft(form) ? valuesOf(form) : typedIn(form) });
  for (const storage of isDraft(form) ? ["sessionStorage", "localStorage"] : ["sessionStorage"]) stored(() => window[storage].setItem(keyOf(form), work));
}

// `data-saves` names a draft that this form stores too, unless it was worked on after it was sent.
function noteSent(form, isSaved) {
  keep(form, true);
  const saved = isDraft(form) ? keyOf(form) : form.getAttribute("data-saves");
  if (isSaved && kept(saved)?.sent) forget(saved);
  if (form.hasAttribute("data-forget-all")) stored(() => [sessionStorage, localStorage].forEach((storage) => storage.clear()));
}

// Each control that is typed in, with its name among the form's and the property that holds its state.
function typedControls(form) {
  const controls = [...form.elements].filter((control) => control.matches("select, textarea, input[name]:not([type=hidden], [type=file], [type=password])"));
  return controls.map((control) => {
    const isBox = control.matches("[type=checkbox], [type=radio]");
    return [control, isBox ? `${control.name}=${control.dataset.key ?? control.value}` : control.name, isBox ? "checked" : "value"];
  });
}

const typedIn = (form) => Object.fromEntries(typedControls(form).map(([control, name, property]) => [name, control[property]]));

// Tells whether anything had to be changed.
function fillIn(form, typed) {
  const changed = typedControls(form).filter(([control, name, property]) => {
    const isGone = control.options && ![...control.options].some((option) => option.value === typed[name]);
    if (!Object.hasOwn(typed, name) || isGone || control[property] === typed[name]) return false;
    control[property] = typed[name];
    return true;
  });
  for (const [control] of changed) reveal(control);
  return changed.length > 0;
}

// The service draws a draft. Of other forms, one that was sent comes back only with Back.
function resume(form) {
  const earlier = kept(keyOf(form));
  const isBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (earlier && isDraft(form)) {
    form.setAttribute("hidden", "");
    send(form, new URLSearchParams([...earlier.values, ["action", "resume"]]));
  } else if (earlier && (isBack || !earlier.sent) && fillIn(form, earlier.values)) {
    form.prepend(document.getElementById("filled-in").content.cloneNode(true));
  }
}

document.addEventListener("input", ({ target: { form } }) => {
  if (!postedForms().includes(form)) return;
  if (isDraft(form)) form.setAttribute("data-draft", "changed");
  keep(form);
});

document.addEventListener("reset", ({ target: form }) => {
  forget(keyOf(form));
  form.querySelector(".filled-in")?.remove();
  setTimeout(() => document.dispatchEvent(new Event("drawn")));
});
