/** The limits that writers, sources and replicas all agree on. */
export const MAX_KEY_BYTES = 255;
export const MAX_RECORD_BYTES = 256 * 1024;

/** A record before it is canonical: `\u0041` spends six bytes on one. */
export const MAX_RECORD_TEXT_BYTES = 6 * MAX_RECORD_BYTES;
