/** Checks of a request's members against its API model, worded as AWS's front ends word them. */
import { ServiceError } from './service.ts';

interface TextShape {
  required?: boolean;
  min?: number;
  max?: number;
  pattern?: RegExp;
}

export function violation(member: string, constraint: string): ServiceError {
  return new ServiceError(
    'ValidationException',
    `1 validation error detected: Value at '${member}' failed to satisfy constraint: Member must ${constraint}`,
  );
}

export function required<T>(member: string, value: T | undefined | null): T {
  if (value === undefined || value === null) throw violation(member, 'not be null');
  return value;
}

export function checkLength(member: string, length: number, min = 0, max = Infinity): void {
  if (length < min) throw violation(member, `have length greater than or equal to ${min}`);
  if (length > max) throw violation(member, `have length less than or equal to ${max}`);
}

export function checkText(member: string, value: string | undefined, shape: TextShape): void {
  if (value === undefined && !shape.required) return;
  const text = required(member, value);
  checkLength(member, text.length, shape.min, shape.max);
  if (shape.pattern && !shape.pattern.test(text)) {
    throw violation(member, `satisfy regular expression pattern: ${shape.pattern.source}`);
  }
}

export function checkRange(member: string, value: number | undefined, min: number, max: number) {
  if (value === undefined) return;
  if (value < min) throw violation(member, `have value greater than or equal to ${min}`);
  if (value > max) throw violation(member, `have value less than or equal to ${max}`);
}

export function checkEnum(member: string, value: string | undefined, allowed: readonly string[]) {
  if (value !== undefined && !allowed.includes(value)) {
    throw violation(member, `satisfy enum value set: [${allowed.join(', ')}]`);
  }
}
