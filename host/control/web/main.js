// Each module sets up its own panel and keeps it fresh.
import "./theme.js";
import "./clock.js";
import "./plugins.js";
import "./timeline.js";
import "./entities.js";
import "./editor.js";
import "./map.js";
import "./timings.js";
import "./layouts.js";
import "./console.js";
