import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '@claw/core/lib';
import { LIMITS, type Operator, OPERATORS, type Route, typeOf } from './format.ts';
import { fill, isPlaceholder, lookUp, type Values } from './values.ts';
import { quoted, suggestion } from './problems.ts';

export interface Comparison {
  reference: string;
  operator: Operator;
  operand: unknown;
}

const ORDERS: Partial<Record<Operator, (value: number, operand: number) => boolean>> = {
  gt: (value, operand) => value > operand,
  gte: (value, operand) => value >= operand,
  lt: (value, operand) => value < operand,
  lte: (value, operand) => value <= operand,
};

export function comparisonsOf(route: Route): Comparison[] {
  return Object.entries(route.if ?? {}).flatMap(([reference, test]) =>
    Object.entries(isRecord(test) ? test : { equals: test }).map(([operator, operand]) => ({
      // Braces are needless here, and easily written from habit.
      reference: isPlaceholder(reference) ? reference.slice(2, -2) : reference,
      operator: operator as Operator,
      operand,
    })),
  );
}

export function* conditionProblems(route: Route): Generator<string> {
  for (const [reference, test] of Object.entries(route.if ?? {})) {
    if (isRecord(test) && Object.keys(test).length === 0)
      yield `${quoted(reference)} is compared with nothing. Use ${OPERATORS.join(', ')}.`;
  }
  for (const { operator, operand } of comparisonsOf(route)) {
    if (!OPERATORS.includes(operator))
      yield `${quoted(operator)} is not a comparison. Use ${OPERATORS.join(', ')}.${suggestion(operator, [...OPERATORS])}`;
    else if (ORDERS[operator] && typeof operand !== 'number' && !isPlaceholder(operand))
      yield `"${operator}" takes a number.`;
  }
}

/** Throws where the two sides cannot be compared, since either answer would be a guess. */
export function holds(route: Route, values: Values): boolean {
  return comparisonsOf(route).every(({ reference, operator, operand }) => {
    const [value, other] = [lookUp(reference, values), fill(operand, values, LIMITS.inputBytes)];
    const answer = compare(value, operator, other);
    if (answer !== undefined) return answer;
    const sides = `${quoted(reference)} (${typeOf(value)}) with a value of type ${typeOf(other)}`;
    throw new Error(`"${operator}" cannot compare ${sides}.`);
  });
}

function compare(value: unknown, operator: Operator, other: unknown): boolean | undefined {
  const alike = typeOf(value) === typeOf(other);
  if (operator === 'equals' || operator === 'not') {
    if (!alike && value !== null && other !== null) return undefined;
    return isSame(value, other) === (operator === 'equals');
  }
  if (value === null) return false;
  if (operator !== 'contains')
    return alike && typeof value === 'number' ? ORDERS[operator]!(value, other as number) : undefined;
  if (Array.isArray(value)) return value.some((item) => isSame(item, other));
  return alike && typeof value === 'string' ? value.includes(other as string) : undefined;
}

/** To `isDeepStrictEqual` alone, 0 and -0 differ. */
function isSame(a: unknown, b: unknown): boolean {
  return a === b || isDeepStrictEqual(a, b);
}
