SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:

VERSION := $(shell sed -n 's/^const Number = "\(.*\)"/\1/p' internal/version/version.go)
GUESTS := linux_amd64 linux_arm64 windows_amd64
HOSTS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64
# The collection carries the full program for Ansible's controller, where the playbook audit sums up with it.
CONTROLLERS := $(filter-out windows_%,$(HOSTS))
THIS_MACHINE := $(shell go env GOHOSTOS)_$(shell go env GOHOSTARCH)
COLLECTION := ansible-module/collection
# The collection carries the agent plain, and both it and the plugin carry the agent compressed.
AGENTS := $(COLLECTION)/plugins/binaries
PAYLOAD := provisioner/payload/builds

export KUBELETSVC_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kubeletsvc
export CHECKPOINT_DISABLE := 1
# Builds, tests and linters share these, so that the Packer SDK is compiled once.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -buildvcs=false

# $(call go-build,OS_ARCH,OUTPUT,PACKAGE). With no platform it builds for this machine.
go-build = $(call platform,$(subst _, ,$1)) go build -ldflags='-s -w' -o $2 $3
platform = $(if $1,GOOS=$(word 1,$1) GOARCH=$(word 2,$1))
# $(call program,OS_ARCH,OUTPUT,NAME) builds cmd/NAME, and adds .exe to the output's name for Windows.
program = $(call go-build,$1,$2$(call exe,$1),$(call small,$1) ./cmd/$3)
# On Windows a smaller agent is worth more than inlining, since every byte crosses WinRM.
# The full program gets the same flag, so that the packages which the two share are compiled once.
# On Linux it is enough for the agent's budget to leave our own packages without inlining.
small = -gcflags=$(if $(findstring windows,$1),all,github.com/kubeletsvc/...)=-l
exe = $(if $(findstring windows,$1),.exe)
with-tools = PATH="$$(scripts/tools.sh $1):$$PATH"

.PHONY: build guests demo test test-unit test-long bench fuzz lint dist install clean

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

demo: build
	$(call with-tools,packer) go run ./examples/demo

test: test-unit
	scripts/lab-test.sh -timeout 30m

test-unit: build
	go test $$(go list ./... | grep -v '/builder-tests$$')

test-long: test-unit
	KUBELETSVC_LONG=1 scripts/lab-test.sh -tags long -timeout 150m

bench: build
	scripts/lab-test.sh -tags bench -timeout 120m -run '^TestSpeed'

FUZZTIME ?= 5m
fuzz:
	scripts/fuzz.sh $(FUZZTIME)

lint:
	$(call with-tools,linters) scripts/lint.sh

dist: guests
	rm -rf dist && mkdir dist
	$(MAKE) $(HOSTS:%=plugin-%) $(GUESTS:%=programs-%) $(CONTROLLERS:%=controller-%)
	$(call with-tools,ansible) ansible-galaxy collection build --output-path dist $(COLLECTION) </dev/null 2>&1 | cat
	cd dist && for f in *.zip kubeletsvc*; do ../scripts/sha256.sh "$$f"; done > SHA256SUMS
	grep '\.zip$$' dist/SHA256SUMS > dist/packer-plugin-kubelet_v$(VERSION)_SHA256SUMS

programs-%:
	$(call program,$*,dist/kubeletsvc_$*,kubeletsvc)
	cp $(AGENTS)/kubeletsvc_$*$(call exe,$*) dist/kubeletsvc-agent_$*$(call exe,$*)

plugin-%: name = packer-plugin-kubelet_v$(VERSION)_x5.0_$*
plugin-%:
	$(call go-build,$*,dist/$(name)$(call exe,$*),.)
	zip -qjmX dist/$(name).zip dist/$(name)$(call exe,$*)

install: build
	scripts/install.sh $(VERSION)

clean:
	rm -rf bin dist $(AGENTS) $(PAYLOAD)/*.gz
