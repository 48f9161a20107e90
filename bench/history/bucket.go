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
	"sync/atomic"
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
	name, prefix string
	endpoint     *url.URL
	keys         credentials.Value
	client       atomic.Pointer[regionalClient]
}

// A regionalClient signs for one region. With none, it asks the bucket.
type regionalClient struct {
	*minio.Client
	region string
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
	b := &bucket{name: name, prefix: prefix, endpoint: endpoint, keys: keys}
	err = b.useRegion(cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")))
	return b, []string{keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken}, err
}

func (b *bucket) useRegion(region string) error {
	client, err := minio.New(b.endpoint.Host, &minio.Options{
		Creds:      credentials.NewStaticV4(b.keys.AccessKeyID, b.keys.SecretAccessKey, b.keys.SessionToken),
		Secure:     b.endpoint.Scheme == "https",
		Region:     region,
		MaxRetries: 5,
	})
	if err == nil {
		b.client.Store(&regionalClient{client, region})
	}
	return err
}

// send makes a request, and repeats it once if the refusal says that the bucket is in another region.
// AWS_REGION is often that of a fleet, and minio-go never corrects a region that it was given.
func (b *bucket) send(ctx context.Context, request func(context.Context, *minio.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	client := b.client.Load()
	err := request(ctx, client.Client)
	region := minio.ToErrorResponse(err).Region
	if region == "" || region == client.region {
		return err
	}
	if err := b.useRegion(region); err != nil {
		return err
	}
	return request(ctx, b.client.Load().Client)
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
	var data []byte
	err := b.send(ctx, func(ctx context.Context, client *minio.Client) error {
		// Core sends one plain GET, which another writer's PUT cannot make fail.
		body, _, _, err := minio.Core{Client: client}.GetObject(ctx, b.name, path.Join(b.prefix, name), minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		defer body.Close()
		data, err = io.ReadAll(body)
		return err
	})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", name, err)
	}
	return data, nil
}

func (b *bucket) write(ctx context.Context, name string, data []byte) error {
	options := minio.PutObjectOptions{ContentType: contentTypes[path.Ext(name)], CacheControl: "no-cache", SendContentMd5: true, DisableMultipart: true}
	err := b.send(ctx, func(ctx context.Context, client *minio.Client) error {
		_, err := client.PutObject(ctx, b.name, path.Join(b.prefix, name), bytes.NewReader(data), int64(len(data)), options)
		return err
	})
	if err != nil {
		return fmt.Errorf("put %s: %w", name, err)
	}
	return nil
}

func (b *bucket) list(ctx context.Context, folder string) ([]string, error) {
	var names []string
	err := b.send(ctx, func(ctx context.Context, client *minio.Client) error {
		names = nil
		for object := range client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: path.Join(b.prefix, folder) + "/"}) {
			if object.Err != nil {
				return object.Err
			}
			names = append(names, path.Base(object.Key))
		}
		// A listing that its context cuts short ends without an error.
		return ctx.Err()
	})
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", folder, err)
	}
	return names, nil
}

// checkPath accepts every name, since a bucket has no links.
func (*bucket) checkPath(string) error { return nil }
