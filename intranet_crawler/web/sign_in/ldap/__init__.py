"""Active Directory and other LDAP servers."""
