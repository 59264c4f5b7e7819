import { stopGateway } from '../home/stop.ts';
import { Service } from '../service/service.ts';
import type { HostCommand } from './command.ts';
import { startGateway } from './gateway.ts';

export const install: HostCommand = async (run, session) => {
  session.checkConfig();
  const { paths, secrets, values } = session.profile;
  const unstored = secrets.onlyInEnvironment(values);
  if (unstored.length > 0) {
    await run.confirm(
      `A service cannot see this shell, so ${unstored.join(', ')} will be copied to ${paths.secrets}.`,
    );
    for (const name of unstored) secrets.set(name, process.env[name]);
  }

  const service = new Service(paths);
  const notes = await service.install();
  run.print(`Installed ${service.file}, with this shell's PATH.`);
  await stopGateway(session);
  await startGateway(run, session);
  notes.forEach(run.warn);
};

export const uninstall: HostCommand = async ({ print }, session) => {
  const service = new Service(session.profile.paths);
  if (!service.isInstalled()) return print('The gateway is not installed as a service.');
  await stopGateway(session);
  await service.uninstall();
  print(`The gateway has stopped, and ${service.file} is removed. Your data is untouched.`);
};
