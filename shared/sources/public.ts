/** `controlfeed/sources`: the built-in definitions. */
export { account, type Account } from './account.js';
export { accountControlKey, risk, securityControlKey, type Control } from './risk.js';
export { security, type Security } from './security.js';
