"""Dovecot 2.3 from Debian's packages, run from a temporary folder."""

import base64
import grp
import hashlib
import os
import shutil
import time

from tests.servers.owner import Owner
from tests.servers.packages import Unavailable, library_path, unpacked
from tests.servers.process import PASSWORD, USER, Process, new_user

CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
import_environment = LD_LIBRARY_PATH
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
protocols = imap
listen = 127.0.0.1
ssl_cert = <{folder}/tls.pem
ssl_key = <{folder}/tls.pem
auth_mechanisms = plain login {mechanisms}
auth_username_chars =
auth_failure_delay = 0
first_valid_uid = 1
first_valid_gid = 0
mail_fsync = never
mail_location = maildir:~/mail
mail_max_userip_connections = 50
mail_plugins = quota acl
plugin {{
  quota = count:quota
  quota_vsizes = yes
  acl = vfile
  acl_defaults_from_inbox = no
}}
protocol imap {{
  mail_plugins = $mail_plugins imap_acl
}}
{oauth}
passdb {{
  driver = passwd-file
  mechanisms = plain login
  args = {folder}/users/%Mu
}}
userdb {{
  driver = passwd-file
  args = {folder}/users/%Mu
}}
namespace inbox {{
  inbox = yes
  separator = {delimiter}
  prefix = {prefix}
{special}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap {{
  process_limit = 200
  service_count = 0
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""
OAUTH = """
passdb {{
  driver = oauth2
  mechanisms = xoauth2 oauthbearer
  args = {folder}/oauth.conf
}}
"""
INTROSPECTION = """
introspection_mode = post
introspection_url = {url}
username_attribute = username
active_attribute = active
active_value = true
"""
SPECIAL = ("Sent", "Drafts", "Junk", "Trash", "Archive")


class Dovecot(Process):
    """Sent, Drafts, Junk, Trash and Archive carry their special-use attribute once they are created."""

    def __init__(self, prefix="", delimiter="/", introspection_url=None):
        root = unpacked("dovecot-imapd", "dovecot-core")
        if not (root / "usr/lib/dovecot/libdovecot.so.0").exists() or b"dovecot_config_version" in (
            root.joinpath("usr/bin/doveconf").read_bytes()
        ):
            raise Unavailable("this system's Dovecot is not 2.3, which the test configuration is written for")
        super().__init__()
        self.prefix, self.delimiter = prefix, delimiter
        self._relocate(root)
        (self.folder / "users").mkdir()
        (self.folder / "oauth.conf").write_text(INTROSPECTION.format(url=introspection_url))
        (self.folder / "dovecot.conf").write_text(
            CONFIG.format(
                **vars(self),
                user=USER.pw_name,
                group=grp.getgrgid(USER.pw_gid).gr_name,
                mechanisms="xoauth2 oauthbearer" if introspection_url else "",
                oauth=OAUTH.format(folder=self.folder) if introspection_url else "",
                special="\n".join(f"mailbox {name} {{\nspecial_use = \\{name}\n}}" for name in SPECIAL),
            )
        )
        self.command = [self.folder / "master", "-F", "-c", self.folder / "dovecot.conf"]

    def _relocate(self, root):
        """Copy Dovecot here, and point the paths compiled into it at the copy."""
        here = bytes(self.folder)
        shutil.copytree(root / "usr/lib/dovecot", self.folder / "dovecot", symlinks=True)
        for source in filter(None, library_path(root).split(":")):
            shutil.copytree(source, self.folder / "lib", symlinks=True, dirs_exist_ok=True)
        shutil.copy(root / "usr/sbin/dovecot", self.folder / "master")
        shutil.copy(root / "usr/bin/doveconf", self.folder)
        shutil.copy(root / "usr/bin/doveadm", self.folder)
        for path in self.folder.rglob("*"):
            if path.is_file() and not path.is_symlink() and b"/usr/" in (code := path.read_bytes()):
                code = code.replace(b"/usr/lib/dovecot", here + b"/dovecot")
                path.write_bytes(code.replace(b"/usr/bin/doveconf", here + b"/doveconf"))
        self.environment["LD_LIBRARY_PATH"] = str(self.folder / "lib")

    def owner(self, user=None, password=PASSWORD):
        """The owner of a new, empty mailbox."""
        owner = Owner(self, user or new_user(), password)
        owner.home = self.folder / "homes" / new_user()
        self.set_user(owner)
        return owner

    def set_user(self, owner, max_messages=0):
        """Apply the owner's password and a quota to later sessions."""
        secret = base64.b64encode(owner.password.encode()).decode()
        entry = self.folder / "users" / hashlib.md5(owner.user.lower().encode()).hexdigest()
        changing = entry.exists()
        stamp = entry.stat().st_mtime + 1 if changing else 0
        entry.write_text(
            f"{owner.user.lower()}:{{PLAIN.b64}}{secret}:{USER.pw_uid}:{USER.pw_gid}::{owner.home}::"
            f"userdb_quota_rule=*:messages={max_messages}\n"
        )
        os.utime(entry, (stamp, stamp))
        if changing:  # Dovecot looks at the file's time once in each second of the clock
            time.sleep(1.01 - time.time() % 1)

    def doveadm(self, *words):
        self.run(self.folder / "doveadm", "-c", self.folder / "dovecot.conf", *map(str, words))
