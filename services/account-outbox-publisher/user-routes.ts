import { z } from 'zod';
import { ControlfeedError, quote } from '../../shared/base/index.js';
import type { Source } from '../../shared/publisher/index.js';
import { jsonArray, sendChunks, type App } from '../../shared/runtime/http.js';
import type { Account } from '../../shared/sources/index.js';
import { AccountUsers } from './account-users.js';
import type { People } from './people.js';
import { accountParams, unknownAccount } from './routes.js';

const MAX_USERNAME_CHARACTERS = 255;

const tags = ['account users'];
const userBody = z.object({
  accountId: z.int(),
  username: z
    .string()
    .trim()
    .min(1, 'must not be empty')
    .max(MAX_USERNAME_CHARACTERS, `must have at most ${MAX_USERNAME_CHARACTERS} characters`)
    .refine((text) => !/\p{Cc}/u.test(text), 'must have no control characters'),
});
const response = { 200: userBody };

export function addUserRoutes(app: App, source: Source<Account>, people: People | undefined): void {
  const users = new AccountUsers(source.database, source.gate);

  app.get(
    '/accountuser/',
    {
      config: { role: 'read' },
      schema: {
        tags,
        summary: 'Every user of every account',
        response: { 200: z.array(userBody) },
      },
    },
    (_, reply) => {
      source.assertStarted();
      return sendChunks(reply, 'application/json', jsonArray(users.pages()));
    },
  );

  app.get(
    '/accountuser/:id',
    {
      config: { role: 'read' },
      schema: { tags, summary: "An account's first user", params: accountParams, response },
    },
    async ({ params: { id } }) => {
      source.assertStarted();
      const user = await users.firstOf(id);
      if (user !== undefined) return user;
      throw new ControlfeedError('NOT_FOUND', `there is no user of account ${id}`);
    },
  );

  app.route({
    method: ['POST', 'PUT'],
    url: '/accountuser/',
    config: { role: 'write' },
    schema: {
      tags,
      summary: 'Add a user to an account. POST first asks the people service, if there is one',
      body: userBody,
      response,
    },
    async handler({ method, body: user }) {
      const id = String(user.accountId);
      if ((await source.get(id)) === undefined) throw unknownAccount(id);
      if (method === 'POST' && (await people?.knows(user.username)) === false) {
        const message = `the people service has no user ${quote(user.username)}`;
        throw new ControlfeedError('NOT_FOUND', message);
      }
      if (!(await users.add(user))) throw unknownAccount(id);
      return user;
    },
  });
}
