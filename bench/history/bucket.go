package history

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// requestTimeout ends a transfer that has stalled, which nobody watches at night.
const requestTimeout = 2 * time.Minute

var contentTypes = map[string]string{".html": "text/html; charset=utf-8", ".json": "application/json"}

// bucket is a history under a prefix of an S3-compatible bucket.
type bucket struct {
	client       *minio.Client
	name, prefix string
}

// openBucket takes BUCKET/PREFIX, and also returns the credentials that it will use.
func openBucket(location string) (*bucket, []string, error) {
	name, prefix, _ := strings.Cut(location, "/")
	// Messages quote the location, so it must hold no credentials. A secret key may hold a slash.
	if strings.Contains(name, "@") || strings.Contains(name, ":") && strings.Contains(prefix, "@") || strings.Contains(location, "?") {
		return nil, nil, errors.New("s3://BUCKET/PREFIX takes no credentials and no query: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	if err := s3utils.CheckValidBucketName(name); err != nil {
		return nil, nil, fmt.Errorf("s3://BUCKET/PREFIX: %w", err)
	}
	prefix = strings.Trim(prefix, "/")
	if prefix != "" && !fs.ValidPath(prefix) {
		return nil, nil, fmt.Errorf("the prefix %q has a part that is empty or only dots", prefix)
	}
	endpoint, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || !isWebURL(endpoint) || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, nil, errors.New("AWS_ENDPOINT_URL must be http://HOST[:PORT] or https://HOST[:PORT]")
	}
	keys, err := findCredentials()
	if err != nil {
		return nil, nil, err
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:      credentials.NewStaticV4(keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken),
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: 5,
	})
	return &bucket{client, name, prefix}, []string{keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken}, err
}

// findCredentials never asks an instance's metadata service: a run is published with keys that were meant for it.
func findCredentials() (credentials.Value, error) {
	keys, err := new(credentials.EnvAWS).RetrieveWithCredContext(nil)
	if keys.SignerType.IsAnonymous() {
		keys, err = new(credentials.FileAWSCredentials).RetrieveWithCredContext(nil)
	}
	// The reader's own error is left out, since it may quote a line of the file.
	if err != nil || keys.AccessKeyID == "" || keys.SecretAccessKey == "" {
		return keys, errors.New("a bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or a complete profile in the shared AWS files")
	}
	return keys, nil
}

func (b *bucket) read(ctx context.Context, name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// Core sends one plain GET, which another writer's PUT cannot make fail.
	body, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, path.Join(b.prefix, name), minio.GetObjectOptions{})
	var data []byte
	if err == nil {
		defer body.Close()
		data, err = io.ReadAll(body)
	}
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", name, err)
	}
	return data, nil
}

func (b *bucket) write(ctx context.Context, name string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	options := minio.PutObjectOptions{ContentType: contentTypes[path.Ext(name)], CacheControl: "no-cache", SendContentMd5: true, DisableMultipart: true}
	if _, err := b.client.PutObject(ctx, b.name, path.Join(b.prefix, name), bytes.NewReader(data), int64(len(data)), options); err != nil {
		return fmt.Errorf("put %s: %w", name, err)
	}
	return nil
}

func (b *bucket) list(ctx context.Context, folder string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var names []string
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: path.Join(b.prefix, folder) + "/"}) {
		if object.Err != nil {
			return nil, fmt.Errorf("list %s: %w", folder, object.Err)
		}
		names = append(names, path.Base(object.Key))
	}
	// A listing that its context cuts short ends without an error.
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("list %s: %w", folder, err)
	}
	return names, nil
}

// checkPath accepts every name, since a bucket has no links.
func (*bucket) checkPath(string) error { return nil }
