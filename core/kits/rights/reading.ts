import { unescape } from 'node:querystring';

/** The signed address of a download takes about half of this. */
const MAX_READ_URL_LENGTH = 2048;
/** With these a GET is made from somebody's account, or stands for another method. */
const ACTING_PARAMETER = /^(_method|((private|access|job|bearer|feed)_)?token)\b/i;
/** These only hand out files, at addresses that GitHub signs with such a token. */
const FILE_SERVER = /\.githubusercontent\.com$|^codeload\.github\.com$/;
/** A site may fetch, or send the reader on to, an address that it is given. Wikipedia does so to make a citation. */
const INNER_ADDRESS = /\bhttps?:[/\\]|=\/\/|\/data\/+citation\//i;
/** Go's proxy and checksum database pass the path that they are asked for on to the host that it names. */
const GO_SERVICE = /^(proxy|sum)\.golang\.org\.?$/;
const GO_MODULE_HOST = /^(?:\/sumdb\/sum\.golang\.org)?(?:\/lookup)?\/([^/@]*)/;
/** What the checksum database serves besides modules. */
const GO_OWN_PATHS = ['tile', 'latest', 'supported'];
/** Where Go's modules commonly live. None of them shows a stranger what was requested. */
const COMMON_GO_HOSTS = `github.com gitlab.com bitbucket.org codeberg.org git.sr.ht golang.org google.golang.org cloud.google.com
   gopkg.in go.uber.org k8s.io sigs.k8s.io go.opentelemetry.io go.opencensus.io go.etcd.io go.mongodb.org go.yaml.in
   gorm.io gotest.tools honnef.co mvdan.cc rsc.io filippo.io modernc.org gonum.org dario.cat cel.dev connectrpc.com
   buf.build entgo.io helm.sh oras.land gocloud.dev go.starlark.net go4.org nhooyr.io lukechampine.com charm.land
   fyne.io gioui.org tailscale.com gvisor.dev cuelang.org go.temporal.io pgregory.net`;

/** Whether getting this URL could hand data to a stranger, even on a host that shows nobody what was requested. */
export function urlCarriesData({ href, hostname, pathname, search }: URL): boolean {
  const parameters = [...new URLSearchParams(search.replaceAll(';', '&')).keys()];
  return (
    href.length > MAX_READ_URL_LENGTH ||
    INNER_ADDRESS.test(unescape(unescape(pathname + search))) ||
    (!FILE_SERVER.test(hostname) && parameters.some((name) => ACTING_PARAMETER.test(name.trim()))) ||
    (GO_SERVICE.test(hostname) && !isCommonGoPath(pathname))
  );
}

function isCommonGoPath(path: string): boolean {
  const first = GO_MODULE_HOST.exec(path)![1]!;
  return (
    !/%2[ef]/i.test(path) && (COMMON_GO_HOSTS.split(/\s+/).includes(first) || GO_OWN_PATHS.includes(first))
  );
}
