"""Cyrus IMAP, which Fastmail runs, from Debian's packages. It keeps folders under "INBOX."."""

import grp
import shutil
from pathlib import Path

from tests.servers.owner import Owner
from tests.servers.packages import library_path, unpacked
from tests.servers.process import PASSWORD, USER, Process, hand_over, new_user, scratch_folder

CONFIG = """
configdirectory: {data}/conf
defaultpartition: default
partition-default: {data}/spool
sievedir: {data}/sieve
cyrus_user: {user}
cyrus_group: {group}
servername: localhost
allowplaintext: yes
allowstarttls: yes
sasl_mech_list: PLAIN LOGIN
sasl_pwcheck_method: auxprop
sasl_auxprop_plugin: sasldb
sasl_sasldb_path: {folder}/sasldb
autocreate_quota: 0
unixhierarchysep: no
altnamespace: no
skiplist_unsafe: yes
tls_server_cert: {folder}/tls.pem
tls_server_key: {folder}/tls.pem
"""
MASTER = """
START {{
  recover cmd="{folder}/ctl_cyrusdb -C {folder}/imapd.conf -r"
}}
SERVICES {{
  imap cmd="{folder}/imapd -C {folder}/imapd.conf" listen="127.0.0.1:{port}" proto="tcp4"
  imaps cmd="{folder}/imapd -s -C {folder}/imapd.conf" listen="127.0.0.1:{tls_port}" proto="tcp4"
}}
"""


class Cyrus(Process):
    prefix, delimiter = "INBOX.", "."

    def __init__(self):
        root = unpacked("cyrus-imapd", "cyrus-common", "sasl2-bin", "libsasl2-modules", "libsasl2-modules-db")
        super().__init__()
        folder = self.folder
        # Copied, because the unprivileged user may not be able to reach the cache.
        for source in library_path(root).split(":"):
            shutil.copytree(source, folder / "lib", symlinks=True, dirs_exist_ok=True)
        for program in ("master", "imapd", "ctl_cyrusdb"):
            shutil.copy(root / "usr/lib/cyrus/bin" / program, folder)
        shutil.copy(root / "usr/sbin/saslpasswd2", folder)
        self.data = Path(self.resources.enter_context(scratch_folder()))
        for name in ("conf/db", "conf/socket", "conf/proc", "spool", "sieve"):
            (self.data / name).mkdir(parents=True)
        hand_over(self.data)
        names = vars(self) | {"user": USER.pw_name, "group": grp.getgrgid(USER.pw_gid).gr_name}
        (folder / "imapd.conf").write_text(CONFIG.format(**names))
        (folder / "master.conf").write_text(MASTER.format(**names))
        self.environment |= {"LD_LIBRARY_PATH": f"{folder}/lib", "SASL_PATH": f"{folder}/lib/sasl2"}
        self.command = (
            f"{folder}/master -C {folder}/imapd.conf -M {folder}/master.conf -p {folder}/pid".split()
        )

    def owner(self):
        user = new_user()
        self.run(self.folder / "saslpasswd2", "-pc", "-f", "sasldb", "-u", "localhost", user, text=PASSWORD)
        return Owner(self, user, PASSWORD)
