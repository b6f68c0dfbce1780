"""Throwaway certificates, made afresh so that none in the repository can expire or leak."""

import ipaddress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


@dataclass(frozen=True)
class Identity:
    name: x509.Name
    key: ec.EllipticCurvePrivateKey
    cert_file: Path
    key_file: Path

    @property
    def flags(self) -> list[Path | str]:
        """The server and the client spell these alike."""
        return ["--tls-cert", self.cert_file, "--tls-key", self.key_file]


def issue(
    folder: Path,
    label: str,
    issuer: Identity | None = None,
    ip: str = "127.0.0.1",
    expired: bool = False,
) -> Identity:
    """A certificate for `ip`. With no issuer, it is a certificate authority."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, label)])
    identity = Identity(name, key, folder / f"{label}.pem", folder / f"{label}.key")
    signer = issuer or identity
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(signer.name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=2))
        .not_valid_after(now + timedelta(days=-1 if expired else 1))
        .add_extension(x509.BasicConstraints(ca=issuer is None, path_length=None), True)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(ip))]), False
        )
        .sign(signer.key, hashes.SHA256())
    )
    identity.cert_file.write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    identity.key_file.write_bytes(key_pem(identity, serialization.NoEncryption()))
    return identity


def key_pem(identity: Identity, encryption: serialization.KeySerializationEncryption) -> bytes:
    return identity.key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption
    )
