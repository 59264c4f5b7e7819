// The API that client/api.ts speaks.
import { oneLine } from '@claw/core/lib';
import { Hono, type MiddlewareHandler } from 'hono';
import * as T from 'typebox';
import type { Identity, Report } from '../../client/api.ts';
import { jsonOrNothing } from '../../client/json.ts';
import { accountsOf, type Caller, membersOf, requireOwnerOrAdmin, setMember, setOwner } from '../accounts.ts';
import { getVersion, packageInfo, setStanding, tarballOf, versionInfo } from '../catalogue.ts';
import { change } from '../database.ts';
import { publish } from '../publish.ts';
import { refuse } from '../refusal.ts';
import {
  bodyOf,
  textOf,
  type Call,
  checked,
  download,
  type Env,
  PACKAGE,
  packageIn,
  queryIn,
  signedIn,
  throttle,
} from '../request.ts';
import { search } from '../search.ts';

const VERSION = `${PACKAGE}/versions/:version`;
/** @limit The reason for a report or a revocation. */
const MAX_REASON_CHARS = 500;
/** @limit The reports that a registry lists. */
const MAX_REPORTS = 1000;
const REASON = T.Object({
  reason: T.String({ maxLength: MAX_REASON_CHARS }),
  version: T.Optional(T.String({ pattern: '^[\\w.+-]+$' })),
});

export function apiRoutes(): Hono<Env> {
  return new Hono<Env>()
    .on(['POST', 'PUT', 'DELETE'], '*', guardChange)
    .get('/whoami', whoami)
    .get('/search', async (c) => c.json(await search(c.var.db, queryIn(c))))
    .post('/packages', async (c) => {
      const { maxSize } = c.var.settings;
      const upload = await bodyOf(c, maxSize * 2 ** 20, `${maxSize} MiB`);
      return c.json(await publish(c.var.db, c.var.settings, signedIn(c), upload), 201);
    })
    .get(PACKAGE, async (c) => c.json(await packageInfo(c.var.db, await packageIn(c))))
    .get(VERSION, async (c) =>
      c.json(await versionInfo(c.var.db, await packageIn(c), c.req.param('version'))),
    )
    .get(`${VERSION}/tarball`, async (c) => {
      const [item, version] = [await packageIn(c), c.req.param('version')];
      return download(c, item, version, { bytes: await tarballOf(c.var.db, item, version), type: 'gzip' });
    })
    .put(`${VERSION}/yank`, (c) => withdraw(c, { yanked: 1 }))
    .delete(`${VERSION}/yank`, (c) => withdraw(c, { yanked: 0 }))
    .put(`${VERSION}/revoke`, async (c) => withdraw(c, { revoked: (await reasonIn(c)).reason }))
    .on(['PUT', 'DELETE'], `${PACKAGE}/owners/:account`, async (c) => {
      const wanted = {
        item: await packageIn(c),
        account: c.req.param('account'),
        isOwner: c.req.method === 'PUT',
      };
      return c.json(await change(c.var.db, (db) => setOwner(db, signedIn(c), wanted)));
    })
    .get('/teams/:team', async (c) => c.json(await membersOf(c.var.db, c.req.param('team'))))
    .on(['PUT', 'DELETE'], '/teams/:team/:user', async (c) => {
      const wanted = { ...c.req.param(), isMember: c.req.method === 'PUT' };
      return c.json(await change(c.var.db, (db) => setMember(db, signedIn(c), wanted)));
    })
    .post(`${PACKAGE}/reports`, report)
    .delete(`${PACKAGE}/reports`, dismissReports)
    .get('/reports', listReports);
}

/** No body is read until its sender is known and within their limit. */
const guardChange: MiddlewareHandler<Env> = async (c, next) => {
  signedIn(c);
  await throttle(c, 'changes');
  return next();
};

async function whoami(c: Call): Promise<Response> {
  const caller = signedIn(c);
  const [, ...teams] = await accountsOf(c.var.db, caller);
  return c.json({ user: caller.user, admin: caller.admin, teams } satisfies Identity);
}

async function withdraw(c: Call, standing: Parameters<typeof setStanding>[3]): Promise<Response> {
  const [item, version, caller] = [await packageIn(c), c.req.param('version')!, signedIn(c)];
  const changed = await change(c.var.db, async (db) => {
    await requireOwnerOrAdmin(db, caller, item);
    const { revoked } = await getVersion(db, item, version);
    // Otherwise an owner could write over an admin's warning.
    if (revoked !== null && !('revoked' in standing && caller.admin)) {
      refuse(409, `${item.name} ${version} is revoked for good: ${revoked}`);
    }
    return setStanding(db, item, version, standing);
  });
  return c.json(changed);
}

async function report(c: Call): Promise<Response> {
  const [item, { reason, version = null }] = [await packageIn(c), await reasonIn(c)];
  if (version !== null) await getVersion(c.var.db, item, version);
  const row = { reporter: signedIn(c).user, version, reason, created: Date.now() };
  await c.var.db
    .insertInto('reports')
    .values({ package: item.id, ...row })
    .onConflict((conflict) => conflict.columns(['package', 'reporter']).doUpdateSet(row))
    .execute();
  return c.json({ name: item.name, ...row } satisfies Report, 201);
}

async function listReports(c: Call): Promise<Response> {
  requireAdmin(signedIn(c));
  const reports: Report[] = await c.var.db
    .selectFrom('reports')
    .innerJoin('packages', 'packages.id', 'reports.package')
    .select(['name', 'version', 'reporter', 'reason', 'reports.created'])
    .orderBy('reports.created', 'desc')
    .limit(MAX_REPORTS)
    .execute();
  return c.json(reports);
}

async function dismissReports(c: Call): Promise<Response> {
  requireAdmin(signedIn(c));
  const { id } = await packageIn(c);
  await c.var.db.deleteFrom('reports').where('package', '=', id).execute();
  return c.json({});
}

function requireAdmin({ admin }: Caller): void {
  if (!admin)
    refuse(403, 'Only admins handle reports. The operator makes one with `claw registry token --admin`.');
}

async function reasonIn(c: Call): Promise<T.Static<typeof REASON>> {
  const body = checked(REASON, jsonOrNothing(await textOf(c)));
  return { ...body, reason: oneLine(body.reason, MAX_REASON_CHARS) || refuse(400, 'Give a reason.') };
}
