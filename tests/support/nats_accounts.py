"""An operator, an account and a user for NATS, as its tool `nsc` would make them."""

import base64
import json
import secrets

import nkeys


def _encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=")


def _keys(kind):
    return nkeys.from_seed(nkeys.encode_seed(secrets.token_bytes(32), kind))


def _jwt(issuer, holder, kind, **claims):
    names = {"iss": issuer.public_key.decode(), "sub": holder.public_key.decode()}
    body = names | {"nats": {"type": kind, "version": 2, **claims}}
    parts = {"typ": "JWT", "alg": "ed25519-nkey"}, body
    signed = b".".join(_encoded(json.dumps(part).encode()) for part in parts)
    return (signed + b"." + _encoded(issuer.sign(signed))).decode()


def make_account(credentials_file):
    """Writes the user's .creds file, and returns the lines that a server needs to accept it."""
    operator, user = _keys(nkeys.PREFIX_BYTE_OPERATOR), _keys(nkeys.PREFIX_BYTE_USER)
    account, system = _keys(nkeys.PREFIX_BYTE_ACCOUNT), _keys(nkeys.PREFIX_BYTE_ACCOUNT)
    unlimited = dict.fromkeys(["subs", "data", "payload"], -1)
    storage = dict.fromkeys(["conn", "mem_storage", "disk_storage", "streams"], -1)
    credentials_file.write_text(
        f"-----BEGIN NATS USER JWT-----\n{_jwt(account, user, 'user', **unlimited)}\n"
        "------END NATS USER JWT------\n\n"
        f"-----BEGIN USER NKEY SEED-----\n{user.seed.decode()}\n------END USER NKEY SEED------\n"
    )
    accounts = {
        account.public_key.decode(): _jwt(operator, account, "account", limits=unlimited | storage),
        system.public_key.decode(): _jwt(operator, system, "account"),
    }
    return (
        f'operator: "{_jwt(operator, operator, "operator")}"\nresolver: MEMORY\n'
        f'system_account: "{system.public_key.decode()}"\nresolver_preload: {json.dumps(accounts)}'
    )
