package testfleet

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"strings"

	"golang.org/x/crypto/ssh"
)

type keyPair struct {
	pem    []byte
	public string // a line of authorized_keys
}

func newEd25519() (keyPair, error) {
	_, key, err := ed25519.GenerateKey(rand.Reader)
	return encode(key, err)
}

func newECDSA() (keyPair, error) { return encode(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func newRSA() (keyPair, error) { return encode(rsa.GenerateKey(rand.Reader, 2048)) }

// encode takes the results of a key generator.
func encode(key crypto.Signer, err error) (keyPair, error) {
	if err != nil {
		return keyPair{}, err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return keyPair{}, err
	}
	public, err := ssh.NewPublicKey(key.Public())
	if err != nil {
		return keyPair{}, err
	}
	return keyPair{pem.EncodeToMemory(block), strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))}, nil
}
