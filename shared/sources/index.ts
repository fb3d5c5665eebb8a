export { account, type Account } from './account.js';
export {
  assertTurnedOn,
  BUILT_INS,
  BUILT_INS_SETTING,
  builtInService,
  declareGatewayExpected,
  expectsGateway,
  readBuiltIns,
} from './built-ins.js';
export * as fields from './fields.js';
export * from './halts.js';
export {
  accountControlKey,
  controlKeysOf,
  risk,
  securityControlKey,
  type Control,
} from './risk.js';
export { security, type Security } from './security.js';
