export * as fields from './fields.js';
