import { mkdirSync, writeFileSync } from 'node:fs';
import { synthesizeDefinitions } from './build/definitions.ts';

mkdirSync('dist', { recursive: true });
writeFileSync('dist/definitions.json', JSON.stringify(synthesizeDefinitions(), null, 2));
