"""Real directories on loopback, with the same people: Samba as a domain controller, and OpenLDAP."""

import base64
import os
import re
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import trustme

from tests.support.product import wait_for
from tests.support.programs import lacking, require
from tests.support.serving import free_port, run, running

BASE = "DC=corp,DC=example"
PASSWORD = "s3cret-Passw0rd"  # everyone's
PEOPLE = ["alice", "bob", "carol", "dave", "indexer"]
MEMBERS = {"managers": ["bob"], "hr": ["alice", "managers"], "finance": ["carol", "dave"], "search-admins": ["dave"]}
LOCKOUT_THRESHOLD = 3


class _Directory:
    """A test that changes an account adds one of its own, since the server is shared."""

    def __init__(self, folder, address):
        self.folder, self.address = folder, address
        self.ca_file, self.certificate, self.key = (folder / name for name in ("ca.pem", "server.pem", "server.key"))
        self.password_file = folder / "password"
        self.password_file.write_text(PASSWORD)
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        issued = authority.issue_cert(address)
        issued.cert_chain_pems[0].write_to_path(self.certificate)
        issued.private_key_pem.write_to_path(self.key)
        self.key.chmod(0o600)

    @property
    def sign_in(self):
        """The value of INTRANET_SIGN_IN."""
        files = {"password_file": str(self.password_file), "ca_file": str(self.ca_file)}
        return {"ldap": self.url, "base": BASE, "user": self.indexer, "admins": ["search-admins"], **files}

    def add(self, dn, **attributes):
        self._ldap("ldapadd", input=f"dn: {dn}\n" + "".join(_ldif(*each) for each in attributes.items()))

    def change(self, name, action, **attributes):
        """The action is add, replace or delete."""
        changes = "-\n".join(f"{action}: {each}\n{_ldif(each, values)}" for each, values in attributes.items())
        self._ldap("ldapmodify", input=f"dn: {self.dn(name)}\nchangetype: modify\n{changes}")

    def delete(self, name):
        self._ldap("ldapdelete", self.dn(name))

    def attribute(self, name, attribute):
        """Its values, as LDIF has them."""
        found = self._ldap("ldapsearch", "-LLL", "-o", "ldif-wrap=no", "-s", "base", "-b", self.dn(name), attribute)
        return re.findall(rf"^{attribute}::? (.*)", found, re.M)

    def accepts(self, name, password):
        command = ["ldapsearch", "-x", "-H", self.url, "-D", self.dn(name), "-w", password, "-s", "base", "-b", ""]
        return subprocess.run(command, env=self._environment, capture_output=True, check=False).returncode == 0

    @property
    def _environment(self):
        return {**os.environ, "LDAPTLS_CACERT": str(self.ca_file)}

    def _populate(self):
        for name in PEOPLE:
            self.add_person(name)
        for group, members in MEMBERS.items():
            self.add_group(group, *members)

    def _ldap(self, program, *arguments, **options):
        login = ["-x", "-H", self.url, "-D", self.administrator, "-w", PASSWORD]
        return run(require(program, "ldap-utils"), *login, *arguments, env=self._environment, **options)


class Domain(_Directory):
    """The domain CORP, or corp.example. Its controller also serves the folder `share` as `share_url`."""

    administrator, indexer = "Administrator@corp.example", "indexer@corp.example"

    def __init__(self, folder):
        # Its ports are fixed, so each process takes an address of its own.
        super().__init__(folder, f"127.77.{os.getpid() // 250 % 250}.{os.getpid() % 250 + 1}")
        self.url, self.share_url = f"ldaps://{self.address}", f"smb://{self.address}/dept/"
        self.share, self.settings = folder / "dept", folder / "etc/smb.conf"

    def dn(self, name):
        return f"CN={name},CN=Users,{BASE}"

    def add_person(self, name, **attributes):
        usual = {"userPrincipalName": f"{name}@corp.example", "userAccountControl": 512}
        password = f'"{PASSWORD}"'.encode("utf-16-le")
        self.add(self.dn(name), objectClass="user", sAMAccountName=name, unicodePwd=password, **usual | attributes)

    def add_group(self, name, *members):
        self.add(self.dn(name), objectClass="group", sAMAccountName=name, member=list(map(self.dn, members)))

    def disable(self, name):
        self.change(name, "replace", userAccountControl=514)

    def failures(self, name):
        return int(self.attribute(name, "badPwdCount")[0])

    def sid(self, name):
        raw = base64.b64decode(self.attribute(name, "objectSid")[0])
        return "S-1-5-" + "-".join(str(int.from_bytes(raw[at : at + 4], "little")) for at in range(8, len(raw), 4))

    def tool(self, *words):
        """samba-tool, which takes most of a second."""
        return run("samba-tool", *words, f"--configfile={self.settings}")

    def set_acl(self, path, sddl):
        """Of a path under `share`, as in f"O:BAG:BAD:P(A;;0x1200a9;;;{domain.sid('hr')})"."""
        self.tool("ntacl", "set", sddl, str(self.share / path), "--use-s3fs")

    @contextmanager
    def started(self):
        self._provision()
        # Its helpers leave the process group, so they get a process namespace, which ends with it.
        start = f"mount -t tmpfs tmpfs /run && mkdir /run/samba && exec {require('samba', 'samba')} -i -M single"
        with running("unshare", "--pid", "--mount", "--kill-child", "sh", "-c", f"{start} -s {self.settings}"):
            wait_for(lambda: _answers(self.address, 636) and _answers(self.address, 445), "Samba", 120)
            self._populate()
            policy = f"dn: {BASE}\nchangetype: modify\nreplace: lockoutThreshold\nlockoutThreshold: {LOCKOUT_THRESHOLD}"
            self._ldap("ldapmodify", input=policy + "\n")
            yield self

    def _provision(self):
        self.share.mkdir()
        options = {
            "interfaces": f"{self.address}/8",
            "bind interfaces only": "yes",
            "server services": "s3fs rpc ldap kdc winbindd",
            "log file": self.folder / "log",
            "pid directory": self.folder,
            "ncalrpc dir": self.folder / "rpc",
            "winbindd socket directory": "/run/samba/winbindd",
            "tls cafile": self.ca_file,
            "tls certfile": self.certificate,
            "tls keyfile": self.key,
        }
        names = ["--realm=CORP.EXAMPLE", "--domain=CORP", "--host-name=dc", f"--host-ip={self.address}"]
        role = ["--server-role=dc", "--dns-backend=NONE", f"--adminpass={PASSWORD}"]
        files = [f"--targetdir={self.folder}", "--configfile=/dev/null"]
        given = [f"--option={name}={value}" for name, value in options.items()]
        run("samba-tool", "domain", "provision", *names, *role, *files, *given)
        with self.settings.open("a") as settings:
            settings.write(f"\n[dept]\npath = {self.share}\nread only = no\n")


class OpenLdap(_Directory):
    """It takes an empty password for an anonymous bind, as Active Directory does."""

    administrator, indexer = f"cn=root,{BASE}", f"cn=indexer,{BASE}"
    LOCKOUT_WINDOW = 1790  # seconds; not quite what is assumed of a policy that cannot be read

    def __init__(self, folder):
        super().__init__(folder, "127.0.0.1")
        self.port = free_port()
        self.url, self.starttls_url = f"ldaps://127.0.0.1:{self.port}", f"ldap://127.0.0.1:{free_port()}"

    def dn(self, name):
        return f"cn={name},{BASE}"

    def add_person(self, name, **attributes):
        usual = {"objectClass": ["inetOrgPerson", "extensibleObject"], "sn": name, "uid": name}
        self.add(self.dn(name), userPassword=PASSWORD, **usual | attributes)

    def add_group(self, name, *members):
        self.add(self.dn(name), objectClass="groupOfNames", member=[self.administrator, *map(self.dn, members)])

    def disable(self, name):
        self.change(name, "replace", pwdAccountLockedTime="000001010000Z")

    def failures(self, name):
        return len(self.attribute(name, "pwdFailureTime"))

    @contextmanager
    def started(self):
        settings = self.folder / "slapd.conf"
        lines = [
            *(f"include /etc/ldap/schema/{name}.schema" for name in ("core", "cosine", "inetorgperson", "nis")),
            "modulepath /usr/lib/ldap\nmoduleload back_mdb\nmoduleload ppolicy\nallow bind_anon_dn",
            f"TLSCertificateFile {self.certificate}\nTLSCertificateKeyFile {self.key}",
            f"database mdb\ndbnosync\ndirectory {self.folder}\nsuffix {BASE}",
            f"rootdn {self.administrator}\nrootpw {PASSWORD}",
            f"overlay ppolicy\nppolicy_default {self.dn('policy')}\n",
        ]
        settings.write_text("\n".join(lines))
        with running(require("slapd", "slapd"), "-d", "0", "-f", settings, "-h", f"{self.url} {self.starttls_url}"):
            wait_for(lambda: _answers(self.address, self.port), "OpenLDAP")
            self.add(BASE, objectClass=["dcObject", "organization"], o="Corp")
            policy = {"pwdLockout": "TRUE", "pwdMaxFailure": LOCKOUT_THRESHOLD}
            policy["pwdFailureCountInterval"] = self.LOCKOUT_WINDOW
            self.add(self.dn("policy"), objectClass=["device", "pwdPolicy"], pwdAttribute="userPassword", **policy)
            self._populate()
            yield self


@contextmanager
def domain_controller():
    require("samba-tool", "samba-ad-dc samba-ad-provision samba-dsdb-modules samba-vfs-modules")
    require("winbindd", "winbind")
    if os.geteuid() or subprocess.run(["unshare", "--pid", "--mount", "true"], check=False).returncode:
        lacking("a Samba domain controller needs root, and the right to make namespaces")
    # Not under pytest's folder: the domain's accounts must be able to enter it, and a socket's path must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder).chmod(0o755)
        with Domain(Path(folder)).started() as domain:
            yield domain


def _ldif(attribute, values):
    values = values if isinstance(values, list) else [values]
    encoded = (base64.b64encode(value if isinstance(value, bytes) else str(value).encode()) for value in values)
    return "".join(f"{attribute}:: {value.decode()}\n" for value in encoded)


def _answers(address, port):
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0
