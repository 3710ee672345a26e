// A real host on a plugin's source, with its inspector open in headless Chromium.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);
const SKIPPED = 77;

function skip(reason) {
  console.error(`skipped: ${reason}; ./dev test installs it`);
  process.exit(SKIPPED);
}

function findChromium() {
  const candidates = process.env.PATH.split(path.delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => path.resolve(folder, name)),
  );
  return candidates.find((file) => fs.existsSync(file)) ?? skip("chromium is not on PATH");
}

function loadPlaywright() {
  const require = createRequire(new URL("../../host/control/web/", import.meta.url));
  try {
    return require("playwright-core");
  } catch (error) {
    if (error.code !== "MODULE_NOT_FOUND") throw error;
    return skip("playwright-core is missing");
  }
}

/** Repeats a check until it stops throwing. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** The text of a file in this folder. */
export function source(name) {
  return fs.readFileSync(new URL(name, import.meta.url), "utf8");
}

export function launchBrowser() {
  return loadPlaywright().chromium.launch({
    executablePath: findChromium(),
    // Chromium's sandbox cannot start as root, or in a container without user namespaces.
    chromiumSandbox:
      process.getuid() !== 0 && spawnSync("unshare", ["--user", "true"]).status === 0,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
  });
}

export class Session {
  #program;
  #host;
  #log = "";
  #folder = fs.mkdtempSync(path.join(os.tmpdir(), "rehull web "));
  /** Script errors, breaches of the content policy, dialogs and requests to anywhere else. */
  mishaps = [];

  constructor(program) {
    this.#program = path.resolve(program);
  }

  /** Of the supervisor. */
  get pid() {
    return this.#host.pid;
  }

  path(name) {
    return path.join(this.#folder, name);
  }

  /** Replaces a file beside the host, as an editor would. */
  save(name, text) {
    fs.writeFileSync(this.path("draft"), text);
    fs.renameSync(this.path("draft"), this.path(name));
  }

  /** The host has no budget, which a loaded machine could pass with correct code. Gives its page's address. */
  async startHost(port = 0) {
    this.#log = "";
    this.#host = spawn(
      this.#program,
      [
        "run",
        port ? `--web=${port}` : "--web",
        "--paused",
        "--budget=0",
        "--socket",
        "socket",
        "game.c",
      ],
      {
        cwd: this.#folder,
        stdio: ["ignore", "ignore", "pipe"],
      },
    );
    this.#host.stderr.on("data", (bytes) => (this.#log += bytes));
    await eventually(() => assert.ok(fs.existsSync(path.join(this.#folder, "socket")), this.#log));
    return eventually(() => this.#log.match(/(http:\S+)\n/)[1]);
  }

  async start(browser) {
    const url = await this.startHost();
    const page = await browser.newPage({ viewport: { width: 1400, height: 1000 } });
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => this.mishaps.push(error.stack));
    page.on("dialog", (dialog) => this.mishaps.push(`a dialog: ${dialog.message()}`));
    page.on(
      "request",
      (request) =>
        request.url().startsWith(url) ||
        request.url().startsWith("blob:") ||
        this.mishaps.push(request.url()),
    );
    page.on("console", (message) => {
      if (message.type() === "error" && !/net::ERR_|status of 403/.test(message.text()))
        this.mishaps.push(message.text());
    });
    await page.goto(url);
    return page;
  }

  /** Runs a console line that must succeed, through the socket, and gives its result. */
  ctl(line) {
    const { stdout, stderr, status } = this.rehull("ctl", "--socket", "socket", "--json", line);
    assert.equal(status, 0, stdout + stderr);
    return JSON.parse(stdout).result;
  }

  /** Runs the program in the host's folder, and gives its status and output. */
  rehull(...words) {
    return spawnSync(this.#program, words, { cwd: this.#folder, encoding: "utf8" });
  }

  async stopHost() {
    if (this.#host?.exitCode === null && this.#host.kill()) await once(this.#host, "exit");
  }

  async stop() {
    await this.stopHost();
    fs.rmSync(this.#folder, { recursive: true, force: true });
  }
}
