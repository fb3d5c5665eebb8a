import { describe } from 'vitest';
import { testEachType } from './types.js';

describe('on mariadb', () => testEachType('mariadb'));
