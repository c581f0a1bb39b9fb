SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:

VERSION := $(shell sed -n 's/^var Number = "\(.*\)"/\1/p' internal/base/version/version.go)
GUESTS := linux_amd64 linux_arm64 windows_amd64
HOSTS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64
# The collection carries the full program for Ansible's controller, which reads templates and sums up audits.
CONTROLLERS := $(filter-out windows_%,$(HOSTS))
THIS_MACHINE := $(shell go env GOHOSTOS)_$(shell go env GOHOSTARCH)
COLLECTION := ansible-module/collection
AGENTS := $(COLLECTION)/plugins/binaries
PAYLOAD := provisioner/payload/builds
DIST := dist
MODULE := github.com/kubeletsvc/packer-plugin-kubelet

export KUBELETSVC_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kubeletsvc
export CHECKPOINT_DISABLE := 1
# Builds, tests and linters share these, so that the Packer SDK is compiled once.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -buildvcs=false

# $(call go-build,OS_ARCH,OUTPUT,PACKAGE). With no platform it builds for this machine.
go-build = $(call platform,$(subst _, ,$1)) go build -ldflags='$(ldflags)' -o $2 $3
ldflags = -s -w -X $(MODULE)/internal/base/version.Number=$(VERSION)
platform = $(if $1,GOOS=$(word 1,$1) GOARCH=$(word 2,$1))
# $(call program,OS_ARCH,OUTPUT,NAME) builds cmd/NAME, and adds .exe to the output's name for Windows.
program = $(call go-build,$1,$2$(call exe,$1),$(flags-of-$3) ./cmd/$3)
# A smaller agent is worth more than inlining, since every byte of it is uploaded.
AGENT_GCFLAGS ?= -l
small := -gcflags='all=$(AGENT_GCFLAGS)'
flags-of-kubeletsvc-agent := $(small) -tags agent
exe = $(if $(findstring windows,$1),.exe)
with-tools = PATH="$$(scripts/tools.sh $1):$$PATH"

.PHONY: build guests setup demo test test-unit test-long test-windows bench fuzz lint plugin-check web-docs
.PHONY: dist guest-files snapshot release install clean

build: guests controller-$(THIS_MACHINE)
	$(call go-build,,bin/packer-plugin-kubelet,.)
	$(call program,linux_amd64,bin/kubeletsvc,kubeletsvc)
	$(call program,windows_amd64,bin/kubeletsvc,kubeletsvc)
	cp -f $(AGENTS)/kubeletsvc_linux_amd64 bin/kubeletsvc-agent
	cp -f $(AGENTS)/kubeletsvc_windows_amd64.exe bin/kubeletsvc-agent.exe

guests: $(GUESTS:%=guest-%)
	@mkdir -p bin $(AGENTS)/packed
	cp $(PAYLOAD)/kubeletsvc_linux_*.gz $(AGENTS)/packed/

guest-%:
	$(call program,$*,$(AGENTS)/kubeletsvc_$*,kubeletsvc-agent)
	gzip -9nc $(AGENTS)/kubeletsvc_$*$(call exe,$*) > $(PAYLOAD)/kubeletsvc_$*.gz

controller-%:
	$(call program,$*,$(AGENTS)/controller/kubeletsvc_$*,kubeletsvc)

setup:
	scripts/lab-test.sh --set-up
	scripts/tools.sh linters >/dev/null

# The demo's guest is this machine, so it needs one agent. Without inlining and debug data, compiling is much quicker.
demo:
	$(call go-build,,bin/demo/,-gcflags='all=-l -dwarf=false' . ./cmd/kubeletsvc-agent ./examples/demo)
	$(call with-tools,packer) bin/demo/demo

test: test-unit
	scripts/lab-test.sh -timeout 30m

# make lint runs go vet, so the tests do not.
test-unit: build
	go test -vet=off $$(go list ./... | grep -v '/builder-tests$$')

test-long: test-unit
	go test -tags long -timeout 1h -run TestAgreesWithClusterAPI ./internal/template/class
	KUBELETSVC_LONG=1 scripts/lab-test.sh -tags long -timeout 6h

test-windows: export KUBELETSVC_WINDOWS_HOST ?= $(WINDOWS_HOST)
test-windows: build
	$(call with-tools,packer) scripts/windows-test.sh $(VERSION)

# BENCH is a pattern for the groups of rows to measure, as in make bench BENCH='static|ova'.
BENCH ?= .
bench: build
	scripts/lab-test.sh -tags bench -timeout 120m -run '^TestSpeed$$/($(BENCH))'

FUZZTIME ?= 5m
fuzz:
	scripts/fuzz.sh $(FUZZTIME)

lint:
	$(call with-tools,linters) scripts/lint.sh

plugin-check: build
	cd bin && go run github.com/hashicorp/packer-plugin-sdk/cmd/packer-sdc plugin-check packer-plugin-kubelet

web-docs:
	scripts/web-docs.sh .web-docs

dist: guest-files
	$(MAKE) $(HOSTS:%=plugin-%)
	cd dist && for f in *.zip; do ../scripts/sha256.sh "$$f"; done > packer-plugin-kubelet_v$(VERSION)_SHA256SUMS
	cat dist/packer-plugin-kubelet_v$(VERSION)_SHA256SUMS >> dist/SHA256SUMS

# All that a release has beside the plugin. The collection's programs are built small, like the agent, to fit Galaxy.
guest-files: guests
	rm -rf $(DIST) && mkdir -p $(DIST)
	$(MAKE) $(HOSTS:%=command-%) $(GUESTS:%=agent-%)
	$(MAKE) $(CONTROLLERS:%=controller-%) flags-of-kubeletsvc="$(small)"
	$(call with-tools,ansible) scripts/collection.sh $(VERSION) $(DIST)
	cd $(DIST) && for f in kubeletsvc*; do $(CURDIR)/scripts/sha256.sh "$$f"; done > SHA256SUMS

snapshot:
	$(call with-tools,goreleaser) goreleaser release --clean --snapshot

release:
	$(call with-tools,goreleaser) goreleaser release --clean

command-%:
	$(call program,$*,$(DIST)/kubeletsvc_$*,kubeletsvc)

agent-%:
	cp $(AGENTS)/kubeletsvc_$*$(call exe,$*) $(DIST)/kubeletsvc-agent_$*$(call exe,$*)

plugin-%: name = packer-plugin-kubelet_v$(VERSION)_x5.0_$*
plugin-%:
	$(call go-build,$*,dist/$(name)$(call exe,$*),.)
	zip -qjmX dist/$(name).zip dist/$(name)$(call exe,$*)

install: build
	scripts/install.sh $(VERSION)

clean:
	rm -rf bin dist $(AGENTS) $(PAYLOAD)/*.gz
