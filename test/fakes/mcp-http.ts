// A remote MCP server on the official SDK, behind a token or its own OAuth issuer.
import {
  createMcpHandler,
  McpServer,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { listen } from './listen.ts';
import { bearerOf, codeGrant, formOf } from './oauth.ts';

interface Options {
  token?: string;
  oauth?: boolean;
  /** `sessions` is Streamable HTTP as of 2025, `modern` takes only the stateless revision, and `sse` is from 2024. */
  protocol?: 'sessions' | 'modern' | 'sse';
}

export async function startMcpHttp({ token, oauth, protocol = 'sessions' }: Options = {}) {
  const grant = codeGrant({ rotates: true });
  const clients = new Map<string, string[]>();
  const sessions = new Map<string, WebStandardStreamableHTTPServerTransport>();
  const calls: string[] = [];

  function makeServer() {
    const server = new McpServer({ name: 'remote', version: '1' });
    const tool = (name, run) =>
      server.registerTool(
        name,
        { annotations: { readOnlyHint: true } },
        async () => (calls.push(name), run()),
      );
    tool('greet', () => ({ content: [{ type: 'text', text: 'Hello from afar.' }] }));
    tool('hang', () => new Promise(() => undefined));
    return server;
  }

  async function withSessions(request: Request) {
    const id = request.headers.get('mcp-session-id');
    if (id)
      return sessions.get(id)?.handleRequest(request) ?? new Response('Session not found', { status: 404 });
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (made) => void sessions.set(made, transport),
      onsessionclosed: (ended) => void sessions.delete(ended),
    });
    await makeServer().connect(transport);
    return transport.handleRequest(request);
  }

  let stream;
  async function withSse(request: Request) {
    if (request.method === 'POST') {
      if (!request.url.endsWith('?post')) return new Response(null, { status: 405 });
      stream.onmessage(await request.json());
      return new Response(null, { status: 202 });
    }
    const { readable, writable } = new TextEncoderStream();
    const writer = writable.getWriter();
    const write = (event, data) =>
      void writer.write(`event: ${event}\ndata: ${data}\n\n`).catch(() => undefined);
    stream = {
      start: async () => write('endpoint', '/mcp?post'),
      send: async (message) => write('message', JSON.stringify(message)),
    };
    await makeServer().connect(stream);
    return new Response(readable, { headers: { 'content-type': 'text/event-stream' } });
  }

  const modern = createMcpHandler(makeServer, { legacy: 'reject' });
  const serve = { sessions: withSessions, sse: withSse, modern: (request) => modern.fetch(request) }[
    protocol
  ];

  const issuer = await listen(async (request) => {
    const { pathname, searchParams: query } = new URL(request.url);
    switch (`${request.method} ${pathname}`) {
      case 'GET /.well-known/oauth-authorization-server':
        return Response.json({
          issuer: issuer.url,
          authorization_endpoint: `${issuer.url}/consent`,
          token_endpoint: `${issuer.url}/tokens`,
          registration_endpoint: `${issuer.url}/clients`,
          response_types_supported: ['code'],
          code_challenge_methods_supported: ['S256'],
          token_endpoint_auth_methods_supported: ['none'],
          authorization_response_iss_parameter_supported: true,
        });
      case 'POST /clients': {
        const client = { ...(await request.json()), client_id: crypto.randomUUID() };
        clients.set(client.client_id, client.redirect_uris);
        return Response.json(client, { status: 201 });
      }
      case 'GET /consent': {
        const isKnown = clients.get(query.get('client_id')!)?.includes(query.get('redirect_uri')!);
        if (!isKnown || query.get('resource') !== url || query.get('scope') !== 'tools')
          return new Response(`Refused: ${query}`, { status: 400 });
        return grant.authorize(query, { iss: issuer.url });
      }
      case 'POST /tokens':
        return grant.token(await formOf(request));
      default:
        return new Response(null, { status: 404 });
    }
  });

  /** While it is frozen, it takes requests and answers none. */
  const state = { frozen: false };
  const server = await listen((request) => {
    if (state.frozen) return new Promise(() => undefined);
    const { pathname } = new URL(request.url);
    if (oauth && pathname === '/about')
      return Response.json({ resource: url, authorization_servers: [issuer.url] });
    if (pathname !== '/mcp') return new Response(null, { status: 404 });
    if (oauth ? grant.accessTokens.has(bearerOf(request)!) : bearerOf(request) === token)
      return serve(request);
    const challenge = oauth ? `Bearer resource_metadata="${server.url}/about", scope="tools"` : 'Bearer';
    return new Response(null, { status: 401, headers: { 'www-authenticate': challenge } });
  });
  const url: string = `${server.url}/mcp`;
  return { ...server, url, grant, sessions, calls, state };
}
