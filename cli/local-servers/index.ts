export { claimFolder, type Claim } from './claim.js';
export { clientCommand } from './client-command.js';
export { failure } from './failure.js';
export {
  startLocalServer,
  type LocalServer,
  type LocalServerOptions,
  type ServerKind,
} from './launch.js';
export { LogFile } from './log-file.js';
export { freePort, isPortFree, reservePort } from './ports.js';
export { Child, describeExit, type ChildOptions, type Exit } from './process/child.js';
export { endOrphan, runningIn, writePidFile } from './process/pid-file.js';
export { stopProcess } from './process/signals.js';
export { handOver, unprivileged } from './process/unprivileged.js';
export { SUITES, type ProgramName } from './programs/catalogue.js';
export { isInstalled, locateProgram, type LocatedProgram } from './programs/locate.js';
