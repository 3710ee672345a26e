// The results of the console's commands, as far as the page reads them. docs/console.md has them all.

/**
 * @typedef {{tick: number, paused: boolean, rate: number, measured_rate: number | null,
 *            pid: number, loop: {from: number, to: number} | null}} Status
 * @typedef {{id: number, name: string | null, tick: number, time: number}} Checkpoint
 * @typedef {{tick: number, key: string | null, by: string, before: unknown, after: unknown,
 *            event?: "spawned" | "destroyed"}} Change
 * @typedef {{entity: string, name: string | null, has_sources?: boolean}} Linked
 * @typedef {Linked & {targets: (Linked & {key: string})[],
 *                     sources: {key: string, total: number, entities: Linked[]}[]}} Links
 * @typedef {{name: string, entities: number}} World
 * @typedef {{entity: string, name: string | null, components: Record<string, unknown>}} Entity
 * @typedef {{total: number, entities: Entity[]}} Page
 * @typedef {{entity: string, x: number, y: number}} Point
 * @typedef {{total: number, points: Point[]}} Sample
 * @typedef {{start: number, matches: string[], total: number}} Completion
 * @typedef {{name: string, kind: string, time_us: number, max_us: number, entities?: number,
 *            phase?: string, state?: string, replaced_by?: string | null}} Callback
 * @typedef {{samples: number, median_us: number, p95_us: number, max_us: number,
 *            series_us: number[]}} TickTime
 * @typedef {{tick: number, tick_time: TickTime, systems: Callback[], callbacks: Callback[],
 *            components: {key: string, count: number}[]}} Stats
 */

/**
 * @typedef {object} Plugin
 * @property {string} name
 * @property {string} version
 * @property {string} build
 * @property {string} origin
 * @property {"running" | "suspended"} state
 * @property {boolean} can_roll_back
 * @property {boolean} on_probation
 */

/**
 * @typedef {object} HistoryEvent
 * @property {number} id
 * @property {number} time In Unix seconds.
 * @property {number} tick
 * @property {string} kind
 * @property {string[]} plugins
 * @property {boolean} failed
 * @property {string[]} files
 * @property {string} message
 * @property {string[]} [builds]
 * @property {number | null} [checkpoint]
 * @property {{key: string, verdict: string, loss: boolean, values: number}[]} [components]
 * @property {number} [pause_us]
 */

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} type
 * @property {number} offset
 * @property {number} size Of all its items.
 * @property {number} count
 * @property {number[]} [dimensions]
 * @property {number} [definition] The place of a struct, an enum or a list in the layout's `types`.
 */

/**
 * @typedef {object} Type
 * @property {string} name
 * @property {string} kind
 * @property {number} size
 * @property {number} align
 * @property {Field[]} fields
 * @property {{name: string}[]} [constants]
 * @property {{type: string, definition?: number}} [item] Of a list.
 * @property {string} [relation] Its rule, if it is one.
 *
 * @typedef {Type & {hash: string, types: Type[]}} Layout
 */

/**
 * @typedef {object} Component
 * @property {string} key
 * @property {number} count
 * @property {boolean} orphan
 * @property {boolean} transient
 * @property {boolean} owner_writes
 * @property {Layout} layout
 */

export {};
