export { assertCanHandBack, handBack, type TraderxSide } from './hand-back.js';
export { inspectTakeover, type Inspection } from './inspect.js';
export { addListRoutes } from './list-routes.js';
export { takeOver } from './take-over.js';
