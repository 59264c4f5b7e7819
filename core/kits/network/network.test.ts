import { expect, test } from 'vitest';
import { admit } from './network.ts';

/** The addresses that are admitted, or else the grant that is missing. Nothing is connected to. */
function decide(host, hosts, resolved = []) {
  const onMissing = (entry, internal) =>
    Promise.reject(new Error(`${internal ? 'internal' : 'public'} ${entry}`));
  const resolve = async () => (resolved.length > 0 ? resolved : expect.unreachable('it was resolved'));
  return admit({ name: host, port: 443 }, { hosts, onMissing, resolve }).catch(({ message }) => message);
}

test('a name is resolved only once it is granted', async () => {
  expect(await decide('API.example.com.', ['*.example.com'], ['93.184.216.34'])).toEqual(['93.184.216.34']);
  expect(await decide('*.com', [])).toContain('not the name of a host');
  expect(await decide('badexample.com', ['*.example.com'])).toBe('public badexample.com');
  expect(await decide('example.com', ['example.com:80'])).toBe('public example.com');
});

test.for([
  '127.0.0.1',
  '10.0.0.5',
  '100.64.0.1',
  '169.254.1.1',
  '0.0.0.0',
  '::1',
  'fd00::1',
  '::ffff:10.0.0.5',
  '::a00:5',
  '64:ff9b::a00:5',
])('a granted name does not open %s', async (address) => {
  expect(await decide('example.com', ['example.com'], [address])).toMatch(/^internal /);
  expect(await decide('example.com', ['example.com'], [address, '93.184.216.34'])).toEqual(['93.184.216.34']);
});

test('an internal address is reached by its own grant, however it is spelled', async () => {
  expect(await decide('nas.example', ['nas.example', '10.0.0.5'], ['10.0.0.5'])).toEqual(['10.0.0.5']);
  expect(await decide('localhost', ['127.0.0.1:443'])).toEqual(['127.0.0.1']);
  expect(await decide('[::1]', ['localhost'])).toEqual(['::1']);
  expect(await decide('127.0.0.1', ['localhost:80'])).toBe('internal 127.0.0.1:443');
  for (const name of ['2130706433', '0x7f.1', '[::ffff:7f00:1]'])
    expect(await decide(name, [name])).toMatch(/^internal /);
});
