import { processTable } from '../../cli/local-servers/process/table.js';

/** Signals a process, or the group that it leads, and throws unless it descends from this one. */
export function signalOwn(pid: number, signal: NodeJS.Signals | 0, { group = false } = {}) {
  const parents = new Map(processTable().map((row) => [row.pid, row.parent]));
  let ancestor = parents.get(pid);
  while (ancestor !== undefined && ancestor !== process.pid) ancestor = parents.get(ancestor);
  if (ancestor === undefined) throw new Error(`process ${pid} was not started by this test`);
  process.kill(group ? -pid : pid, signal);
}
