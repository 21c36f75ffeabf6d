"""Which addresses belong to this machine or to its local network."""

import socket
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import psutil

# This list is narrower than "not is_global", which also covers the ranges for examples and benchmarks.
# Transparent proxies and package caches answer for public names from those ranges.
_LOCAL_RANGES = [
    ip_network(text)
    for text in (
        "0.0.0.0/8",  # a connection to 0.0.0.0 reaches this machine
        "10.0.0.0/8",
        "100.64.0.0/10",  # shared within a provider's network, or a VPN
        "127.0.0.0/8",
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.168.0.0/16",
        "224.0.0.0/3",  # multicast, reserved and broadcast
        "::/8",  # with :: and ::1
        "fc00::/7",
        "fe80::/9",  # link-local and site-local
        "ff00::/8",
    )
]
_NAT64 = IPv6Network("64:ff9b::/96")


def resolve(host: str, port: int) -> list[str]:
    """Look up the addresses of a host, best first. Raises OSError if it has none."""
    answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return [str(socket_address[0]) for *_, socket_address in answers]


def is_local(text: str) -> bool:
    """Whether this IP address is private, or lies on a network that this machine is attached to."""
    address = ip_address(text)
    attached = _attached_networks()
    if any(address in network for network in attached):
        return True
    destination = _embedded_ipv4(address) or address
    return any(destination in network for network in (*_LOCAL_RANGES, *attached))


def _embedded_ipv4(address: IPv4Address | IPv6Address) -> IPv4Address | None:
    """Return the IPv4 address that an IPv6 address leads to, if it is of such a kind."""
    if isinstance(address, IPv4Address):
        return None
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour


def _attached_networks() -> list[IPv4Network | IPv6Network]:
    """List the networks of this machine's interfaces. They may have public addresses, and may change."""
    networks = []
    for interface in psutil.net_if_addrs().values():
        for entry in interface:
            if entry.family not in (socket.AF_INET, socket.AF_INET6):
                continue
            address = ip_address(entry.address.partition("%")[0])
            prefix = int(ip_address(entry.netmask)).bit_count() if entry.netmask else address.max_prefixlen
            networks.append(ip_network(f"{address}/{prefix}", strict=False))
    return networks
