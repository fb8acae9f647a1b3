// node provider.js SETTINGS.json
// Anyone in the file of accounts signs in by their name alone. That file is read anew for every request.
import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import Provider from "oidc-provider";

const settings = JSON.parse(readFileSync(process.argv[2]));
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const provider = new Provider(settings.issuer, {
  clients: settings.clients,
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  cookies: { keys: ["only for tests"] },
  claims: { profile: ["name", "preferred_username"], groups: ["groups"], roles: ["realm"] },
  rotateRefreshToken: true, // and one that is used twice ends the whole grant
  // Its own pages would fetch fonts from the internet.
  features: { devInteractions: { enabled: false }, rpInitiatedLogout: { enabled: false } },
  renderError(context, error) {
    context.body = error;
  },
  findAccount(_, id) {
    const account = JSON.parse(readFileSync(settings.accounts))[id];
    return account && { accountId: id, claims: () => ({ sub: id, preferred_username: id, ...account }) };
  },
});

async function interact(request, response) {
  const { prompt, params, session } = await provider.interactionDetails(request, response);
  const answer = new URL(request.url, settings.issuer).searchParams;
  const finish = (result) => provider.interactionFinished(request, response, result);
  if (prompt.name === "consent") {
    const grant = new provider.Grant({ accountId: session.accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    return finish({ consent: { grantId: await grant.save() } });
  }
  if (answer.has("cancel")) return finish({ error: "access_denied" });
  if (answer.has("login")) return finish({ login: { accountId: answer.get("login") } });
  response.setHeader("Content-Type", "text/html");
  response.end(`<link rel="icon" href="data:,">
    <form><input name="login"><button>Continue</button><button name="cancel">Cancel</button></form>`);
}

const protocol = provider.callback();
const tls = { cert: readFileSync(settings.certificate), key: readFileSync(settings.certificate) };
const { hostname, port } = new URL(settings.issuer);
createServer(tls, (request, response) => {
  (request.url.startsWith("/interaction/") ? interact : protocol)(request, response);
}).listen(port, hostname);
