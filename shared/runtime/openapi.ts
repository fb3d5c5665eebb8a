import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { jsonSchemaTransform } from 'fastify-type-provider-zod';
import { isJsonObject } from '../base/index.js';
import { errorResponses } from './http-errors.js';
import { VERSION } from './version.js';

/** Builds the OpenAPI document from the routes that are added after it. */
export async function describeRoutes(app: FastifyInstance, title: string): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title, version: VERSION },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    },
    transform: (route) => {
      const role = route.route.config?.role ?? 'operator';
      const own = route.schema.response;
      const response = isJsonObject(own) && role !== 'anyone' ? { ...errorResponses, ...own } : own;
      const described = jsonSchemaTransform({ ...route, schema: { ...route.schema, response } });
      const security = role === 'anyone' ? [] : [{ token: [role] }];
      return { ...described, schema: { ...described.schema, security } };
    },
    transformObject: (built) => {
      const document = 'openapiObject' in built ? built.openapiObject : built.swaggerObject;
      for (const [path, methods = {}] of Object.entries<object | undefined>(document.paths ?? {})) {
        // The methods of one route share an object, so each gets a copy.
        for (const [method, operation] of Object.entries<object>({ ...methods })) {
          const operationId = operationIdOf(method, path);
          Object.assign(methods, { [method]: { operationId, ...operation } });
        }
      }
      return document;
    },
  });
}

/** `GET /account/{id}` is `getAccountById`, and a `*` is always a key. Generated clients name their methods so, and a route never changes. */
function operationIdOf(method: string, path: string): string {
  const words = path.replace('*', 'key').replaceAll('{', 'by/').match(/\w+/g) ?? ['root'];
  return method + words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
}
