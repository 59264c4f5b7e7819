import type {
  Call,
  Context,
  Rights,
  SourcedTool,
  ToolCall,
  ToolDeclaration,
  ToolResult,
  ToolSpec,
  Turn,
} from '@claw/core';
import { nearest, oneLine } from '@claw/core/lib';
import { coversTool } from '@claw/core/lib/rights';
import { passGuards } from '@claw/core/lib/engine';
import { type Args, findLongNumber, fitToSchema, parseArguments } from './arguments.ts';
import type manifest from './manifest.ts';
import { holdsPointer } from './set-aside.ts';

export interface KnownTool extends ToolDeclaration, Partial<Pick<SourcedTool, 'group' | 'run'>> {
  name: string;
  parameters: { properties?: Record<string, object>; required?: string[] };
}

/** With more grouped tools than this, even a turn that was not given `tools` looks them up. */
const MAX_TOOLS_WITHOUT_LOOKUP = 20;

const ROOMY_WINDOW = 16_000;

/** The tools that one turn may use, and the checks that every call goes through. */
export class Toolbox {
  readonly tools: KnownTool[];
  readonly #ctx: Context<typeof manifest>;
  readonly #byName: Map<string, KnownTool>;

  /** `all` are the tools that exist. */
  constructor(
    ctx: Context<typeof manifest>,
    all: KnownTool[],
    { conversation }: Turn,
    rights: Rights,
    window: number,
  ) {
    const isAllowed = (name: string): boolean =>
      rights.tools?.some((entry) => coversTool(entry, name)) ?? true;
    const allowed = all.filter(({ name }) => isAllowed(name));
    const crowded = allowed.filter(({ group }) => group).length > MAX_TOOLS_WITHOUT_LOOKUP;
    const lookup = crowded && !isAllowed('tools') ? all.filter(({ name }) => name === 'tools') : [];
    const given = new Map(conversation.profile?.tools.map((spec) => [spec.name, spec]));
    const listsAll = conversation.kind === 'subagent' || !isAllowed('tools');

    this.#ctx = ctx;
    this.tools = [...allowed, ...lookup].map((tool) => ({
      ...tool,
      // A subagent keeps the schema that it was given, even after the tool has gained arguments.
      ...given.get(tool.name),
      core: listsAll
        ? !(crowded && tool.group)
        : tool.core === 'if-room'
          ? window >= ROOMY_WINDOW
          : tool.core,
    }));
    this.#byName = new Map(this.tools.map((tool) => [tool.name, tool]));
  }

  get names(): string[] {
    return this.tools.map(({ name }) => name);
  }

  get(name: string): KnownTool | undefined {
    return this.#byName.get(name);
  }

  /** The model's list. */
  get listed(): ToolSpec[] {
    return this.specs(this.tools.flatMap(({ name, core }) => (core ? name : [])));
  }

  specs(names: string[]): ToolSpec[] {
    return names
      .flatMap((name) => this.get(name) ?? [])
      .map(({ name, description, parameters }) => ({ name, description, parameters }));
  }

  /** Checks the arguments, asks every guard, and runs the tool. Throws whatever stops it. */
  async run(given: ToolCall, call: Call): Promise<ToolResult> {
    const tool = this.get(given.name);
    if (!tool) {
      const hint = nearest(given.name, this.names);
      throw new Error(`There is no tool "${given.name}" here.${hint ? ` The nearest is "${hint}".` : ''}`);
    }
    const args = this.#checked(tool, given.arguments);
    await passGuards(this.#ctx, args, call);

    const run = tool.run ?? (await this.#ctx.load('tools', tool.name));
    call.signal.throwIfAborted();
    // A source's tools, such as an MCP server's, may change files that no rule sees.
    await using _ = tool.run && !tool.readOnly ? await this.#ctx.use('policy').beginChange(call) : undefined;
    const result = await run(args, call);
    if (typeof result === 'string') return { text: result };
    if (typeof result?.text !== 'string') throw new Error('The tool ran, but it returned no text.');
    return result;
  }

  /** A line for the user, such as "📄 read notes.md". */
  line({ name, arguments: text }: ToolCall, emojis: Record<string, string>): string {
    const tool = this.get(name);
    const args = parseArguments(text);
    const values =
      args instanceof Error ? [] : Object.keys(tool?.parameters.properties ?? {}).map((key) => args[key]);
    const subject = values.find((value) => typeof value === 'string') ?? '';
    return oneLine(
      `${emojis[name] ?? tool?.emoji ?? '🛠️'} ${name} ${this.#ctx.use('host').redact(subject)}`,
      120,
    );
  }

  #checked({ parameters, run }: KnownTool, text: string): Args {
    const parsed = parseArguments(text);
    const refusal = (why: string): Error => new Error(`The tool did not run: ${why}`);
    if (parsed instanceof Error) throw refusal(`its arguments are not valid JSON (${parsed.message}).`);
    if (holdsPointer(text))
      throw refusal('an argument holds a pointer. Follow it, and give the text itself.');

    const args = fitToSchema(parsed, parameters) as Args;
    const long = findLongNumber(args);
    if (long && !run) throw refusal(`${long} has more digits than it can take.`);
    const closed = { additionalProperties: !parameters.properties, ...parameters };
    const problems = this.#ctx.use('host').validate(closed, long ? JSON.parse(JSON.stringify(args)) : args);
    if (problems.length === 0) return args;
    throw refusal(`${problems.join('; ')}. Its schema is ${JSON.stringify(parameters)}`);
  }
}
