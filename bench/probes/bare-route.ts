import Fastify from 'fastify';
import pg from 'pg';
import { serve } from '../rig/worker.js';

serve({
  /** One autocommit INSERT, with a connection for each client. */
  async listen(connectionString: string, connections: number) {
    const pool = new pg.Pool({ connectionString, max: connections });
    await pool.query(`CREATE TABLE stocks (
      ticker varchar(32) COLLATE "C" PRIMARY KEY, company_name varchar(512) NOT NULL)`);
    const app = Fastify();
    app.post<{ Body: { ticker: string; companyName: string } }>(
      '/stocks',
      async ({ body }, reply) => {
        await pool.query('INSERT INTO stocks VALUES ($1, $2)', [body.ticker, body.companyName]);
        return reply.code(201).send(body);
      },
    );
    return app.listen({ host: '127.0.0.1', port: 0 });
  },
});
