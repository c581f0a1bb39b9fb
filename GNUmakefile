SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:

VERSION := $(shell sed -n 's/^const Number = "\(.*\)"/\1/p' internal/version/version.go)
GUESTS := linux_amd64 linux_arm64 windows_amd64
HOSTS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64
COLLECTION := ansible-module/collection

export KUBELETSVC_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kubeletsvc
export CHECKPOINT_DISABLE := 1
# Builds, tests and linters share these, so that the Packer SDK is compiled once.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -buildvcs=false

# $(call go-build,OS_ARCH,OUTPUT,PACKAGE). With no platform it builds for this machine.
go-build = $(if $1,GOOS=$(word 1,$(subst _, ,$1)) GOARCH=$(word 2,$(subst _, ,$1))) go build -ldflags='-s -w' -o $2 $3
# On Windows a smaller program is worth more than inlining, since every byte crosses WinRM.
small = $(if $(findstring windows,$1),-gcflags=all=-l)
exe = $(if $(findstring windows,$1),.exe)
with-tools = PATH="$$(scripts/tools.sh $1):$$PATH"

.PHONY: build guests demo test test-unit test-long bench fuzz lint dist install clean

build: guests
	$(call go-build,,bin/packer-plugin-kubelet,.)
	cp $(COLLECTION)/plugins/binaries/kubeletsvc_linux_amd64 bin/kubeletsvc.new && mv bin/kubeletsvc.new bin/kubeletsvc
	cp $(COLLECTION)/plugins/binaries/kubeletsvc_windows_amd64.exe bin/kubeletsvc.exe

guests: $(GUESTS:%=guest-%)
	@mkdir -p bin $(COLLECTION)/plugins/binaries/packed
	cp provisioner/payload/builds/kubeletsvc_linux_*.gz $(COLLECTION)/plugins/binaries/packed/

guest-%:
	$(call go-build,$*,$(COLLECTION)/plugins/binaries/kubeletsvc_$*$(call exe,$*),$(call small,$*) ./cmd/kubeletsvc)
	gzip -9nc $(COLLECTION)/plugins/binaries/kubeletsvc_$*$(call exe,$*) > provisioner/payload/builds/kubeletsvc_$*.gz

demo: build
	$(call with-tools,packer) go run ./examples/demo

test: test-unit
	scripts/lab-test.sh -timeout 30m

test-unit: build
	go test $$(go list ./... | grep -v '/builder-tests$$')

test-long: test-unit
	KUBELETSVC_LONG=1 scripts/lab-test.sh -tags long -timeout 150m

bench: build
	scripts/lab-test.sh -tags bench -timeout 60m -run '^TestSpeed$$'

FUZZTIME ?= 5m
fuzz:
	scripts/fuzz.sh $(FUZZTIME)

lint:
	$(call with-tools,linters) scripts/lint.sh

dist: guests
	rm -rf dist && mkdir dist
	$(MAKE) $(HOSTS:%=plugin-%)
	cp $(COLLECTION)/plugins/binaries/kubeletsvc_* dist/
	$(call with-tools,ansible) ansible-galaxy collection build --output-path dist $(COLLECTION) </dev/null 2>&1 | cat
	cd dist && for f in *.zip kubeletsvc*; do ../scripts/sha256.sh "$$f"; done > SHA256SUMS
	grep '\.zip$$' dist/SHA256SUMS > dist/packer-plugin-kubelet_v$(VERSION)_SHA256SUMS

plugin-%: name = packer-plugin-kubelet_v$(VERSION)_x5.0_$*
plugin-%:
	$(call go-build,$*,dist/$(name)$(call exe,$*),.)
	go run ./scripts/zip dist/$(name).zip dist/$(name)$(call exe,$*)
	rm dist/$(name)$(call exe,$*)

install: build
	scripts/install.sh $(VERSION)

clean:
	rm -rf bin dist $(COLLECTION)/plugins/binaries provisioner/payload/builds/*.gz
