// Each module sets up its own panel and keeps it fresh.
import "./theme.js";
import "./clock.js";
import "./plugins.js";
import "./time.js";
import "./history.js";
import "./entities.js";
import "./filter.js";
import "./spawner.js";
import "./editor.js";
import "./tree.js";
import "./map.js";
import "./timings.js";
import "./layouts.js";
import "./console.js";
