import { expect, test } from 'vitest';
import { Rounds } from './rounds.js';

/** Rounds that end when the test says so. An answer names its round. */
function setUp(maxWaiting = 10) {
  const begun: { questions: string[]; end(error?: Error): void }[] = [];
  const rounds = new Rounds<string, string>('probes', maxWaiting, (questions) => {
    const answer = (number: number) => (question: string) => `${question} in ${number}`;
    return new Promise((resolve, reject) => {
      const number = begun.push({
        questions,
        end: (error) => (error ? reject(error) : resolve(answer(number))),
      });
    });
  });
  return { begun, rounds };
}

test('those who arrive during a round share the next one', async () => {
  const { begun, rounds } = setUp();
  const [first, ...later] = ['a', 'b', 'c'].map((question) => rounds.ask(question));
  expect(begun).toMatchObject([{ questions: ['a'] }]);
  begun[0]!.end();
  expect(await first).toBe('a in 1');
  begun[1]!.end();
  expect(await Promise.all(later)).toEqual(['b in 2', 'c in 2']);
  expect(begun).toHaveLength(2);
});

test('a failure reaches its own round only', async () => {
  const { begun, rounds } = setUp();
  const [first, second] = [rounds.ask('a'), rounds.ask('b')];
  begun[0]!.end(new Error('down'));
  await expect(first).rejects.toThrow('down');
  begun[1]!.end();
  expect(await second).toBe('b in 2');
});

test('refuses callers while too many wait, and takes them again afterwards', async () => {
  const { begun, rounds } = setUp(2);
  const [first, second] = ['a', 'b', 'c'].map((question) => rounds.ask(question));
  await expect(rounds.ask('refused')).rejects.toMatchObject({ code: 'TOO_MANY_REQUESTS' });
  begun[0]!.end();
  await first;
  void rounds.ask('d');
  begun[1]!.end();
  await second;
  expect(begun.map(({ questions }) => questions)).toEqual([['a'], ['b', 'c'], ['d']]);
});
