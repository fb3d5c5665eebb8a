import { describe } from 'vitest';
import { testEachType } from './types.js';

describe('on postgres', () => testEachType('postgres'));
