// Light or dark: as the system says, until the button says otherwise.
import { find } from "./dom.js";

const system = matchMedia("(prefers-color-scheme: dark)");
const { classList } = document.documentElement;

classList.toggle("dark", system.matches);
system.addEventListener("change", () => classList.toggle("dark", system.matches));
find("theme", HTMLButtonElement).addEventListener("click", () => classList.toggle("dark"));
