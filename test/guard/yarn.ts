/** Stand-ins for a ResourceManager's REST API, as Hadoop documents it, and for the commands that use it. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/**
 * Acts as its application's name says. `fail-early` never reaches YARN, `fail` fails there,
 * `driver-fails` fails while YARN is content, `linger` runs until killed and `detach` leaves it running.
 */
const SPARK_SUBMIT = `#!/bin/bash
printf '%s\\n' "$@" >"$NODE_DIR/arguments"
for word; do
  case $word in
    spark.yarn.tags=*) [[ $app ]] || tags=\${word#*=} ;;
    *.py) app=\${word%.py} ;;
  esac
done
submit() { curl -s --noproxy '*' "$(<"$NODE_DIR/manager")/submit?tags=$tags&state=$1&final=$2"; }
case $app in
  fail-early) echo 'Exception in thread "main" java.lang.ClassNotFoundException: com.example.Etl' >&2; exit 101 ;;
  fail) submit FINISHED FAILED; exit 1 ;;
  driver-fails) submit FINISHED SUCCEEDED; exit 1 ;;
  linger) submit RUNNING UNDEFINED; exec sleep 600 ;;
  detach) submit RUNNING UNDEFINED ;;
  *) submit FINISHED SUCCEEDED ;;
esac
`;

export const site = (settings) =>
  `<?xml version="1.0"?>\n<configuration>\n${Object.entries(settings)
    .map(
      ([name, value]) =>
        `  <property>\n    <name>${name}</name>\n    <value>${value}</value>\n  </property>\n`,
    )
    .join('')}</configuration>\n`;

export async function startYarn(node) {
  const yarn = {
    apps: [],
    reads: 0,
    down: false,
    refusesKills: false,
    driverOutput: '',
    address: '',
  };

  const add = (tags, state, finalStatus) => {
    const id = `application_1700000000000_${String(yarn.apps.length + 1).padStart(4, '0')}`;
    const amContainerLogs = `http://${yarn.address}/node/containerlogs/container_1/hadoop`;
    const app = { id, name: '"state":"FAILED"', state, finalStatus, applicationTags: tags };
    yarn.apps.push({
      ...app,
      diagnostics: 'User application exited with status 1',
      amContainerLogs,
    });
    return yarn.apps.at(-1);
  };

  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, 'http://yarn');
    const reply = (status, body) =>
      response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body));
    if (pathname === '/submit') {
      add(query.get('tags'), query.get('state'), query.get('final'));
      return reply(200, '');
    }
    if (yarn.down) return request.socket.destroy();
    if (pathname.startsWith('/ws/v1/node/containerlogs/container_1/')) {
      const log = pathname.endsWith('stdout') ? yarn.driverOutput : '';
      return reply(
        200,
        `Container: container_1\nLogContents:\n${log}End of LogType:stdout.\n***\n`,
      );
    }
    if (pathname === '/ws/v1/cluster/apps') {
      yarn.reads++;
      const tag = query.get('applicationTags');
      const app = yarn.apps.filter((one) => one.applicationTags.split(',').includes(tag));
      return reply(200, { apps: app.length ? { app } : null });
    }
    const app = yarn.apps.find(({ id }) => pathname.includes(id));
    if (!app) return reply(404, '');
    if (request.method === 'GET') return reply(200, { app });
    if (yarn.refusesKills || !query.has('user.name')) return reply(401, '');
    const { state } = JSON.parse(await text(request));
    Object.assign(app, { state, finalStatus: state });
    return reply(202, { state: 'RUNNING' });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  yarn.address = `127.0.0.1:${server.address().port}`;

  node.write('manager', `http://${yarn.address}`);
  node.write('bin/spark-submit', SPARK_SUBMIT);
  // A machine that runs these tests may have another program named yarn.
  node.write('bin/yarn', '#!/bin/bash\nexit 1\n');
  node.write('conf/yarn-site.xml', site({ 'yarn.resourcemanager.webapp.address': yarn.address }));
  return Object.assign(yarn, {
    add,
    states: () => yarn.apps.map(({ state }) => state),
    stop: () => server.close(),
  });
}
