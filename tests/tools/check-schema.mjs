// Checks JSON documents against a JSON Schema, as an editor would. It reads {schema, documents} from
// standard input, and prints each document's errors.

import { readFileSync } from 'node:fs';

import Ajv from 'ajv';

const { schema, documents } = JSON.parse(readFileSync(0, 'utf8'));
// The formats are Rust's kinds of number, which editors ignore too.
const ajv = new Ajv({ validateFormats: false });
const isValid = ajv.compile(schema);
console.log(JSON.stringify(documents.map((it) => (isValid(it) ? '' : ajv.errorsText(isValid.errors)))));
