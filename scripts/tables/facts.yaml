# What neither a real kubelet nor k8s.io/kubelet can tell the generator. It was read in Kubernetes' source.

# The field that each flag sets (cmd/kubelet/app/options/options.go).
flag_fields:
  address: address
  allowed-unsafe-sysctls: allowedUnsafeSysctls
  anonymous-auth: authentication.anonymous.enabled
  authentication-token-webhook-cache-ttl: authentication.webhook.cacheTTL
  authentication-token-webhook: authentication.webhook.enabled
  authorization-mode: authorization.mode
  authorization-webhook-cache-authorized-ttl: authorization.webhook.cacheAuthorizedTTL
  authorization-webhook-cache-unauthorized-ttl: authorization.webhook.cacheUnauthorizedTTL
  cgroup-driver: cgroupDriver
  cgroup-root: cgroupRoot
  cgroups-per-qos: cgroupsPerQOS
  client-ca-file: authentication.x509.clientCAFile
  cluster-dns: clusterDNS
  cluster-domain: clusterDomain
  container-log-max-files: containerLogMaxFiles
  container-log-max-size: containerLogMaxSize
  container-runtime-endpoint: containerRuntimeEndpoint
  contention-profiling: enableContentionProfiling
  cpu-cfs-quota-period: cpuCFSQuotaPeriod
  cpu-cfs-quota: cpuCFSQuota
  cpu-manager-policy-options: cpuManagerPolicyOptions
  cpu-manager-policy: cpuManagerPolicy
  cpu-manager-reconcile-period: cpuManagerReconcilePeriod
  enable-controller-attach-detach: enableControllerAttachDetach
  enable-debugging-handlers: enableDebuggingHandlers
  enable-server: enableServer
  enforce-node-allocatable: enforceNodeAllocatable
  event-burst: eventBurst
  event-qps: eventRecordQPS
  eviction-hard: evictionHard
  eviction-max-pod-grace-period: evictionMaxPodGracePeriod
  eviction-minimum-reclaim: evictionMinimumReclaim
  eviction-pressure-transition-period: evictionPressureTransitionPeriod
  eviction-soft-grace-period: evictionSoftGracePeriod
  eviction-soft: evictionSoft
  fail-cgroupv1: failCgroupV1
  fail-swap-on: failSwapOn
  feature-gates: featureGates
  file-check-frequency: fileCheckFrequency
  hairpin-mode: hairpinMode
  healthz-bind-address: healthzBindAddress
  healthz-port: healthzPort
  http-check-frequency: httpCheckFrequency
  image-gc-high-threshold: imageGCHighThresholdPercent
  image-gc-low-threshold: imageGCLowThresholdPercent
  image-service-endpoint: imageServiceEndpoint
  iptables-drop-bit: iptablesDropBit
  iptables-masquerade-bit: iptablesMasqueradeBit
  kernel-memcg-notification: kernelMemcgNotification
  kube-api-burst: kubeAPIBurst
  kube-api-content-type: contentType
  kube-api-qps: kubeAPIQPS
  kube-reserved-cgroup: kubeReservedCgroup
  kube-reserved: kubeReserved
  kubelet-cgroups: kubeletCgroups
  local-storage-capacity-isolation: localStorageCapacityIsolation
  log-flush-frequency: logging.flushFrequency
  log-json-info-buffer-size: logging.options.json.infoBufferSize
  log-json-split-stream: logging.options.json.splitStream
  log-text-info-buffer-size: logging.options.text.infoBufferSize
  log-text-split-stream: logging.options.text.splitStream
  logging-format: logging.format
  make-iptables-util-chains: makeIPTablesUtilChains
  manifest-url-header: staticPodURLHeader
  manifest-url: staticPodURL
  max-open-files: maxOpenFiles
  max-pods: maxPods
  memory-manager-policy: memoryManagerPolicy
  minimum-image-ttl-duration: imageMinimumGCAge
  node-status-max-images: nodeStatusMaxImages
  node-status-update-frequency: nodeStatusUpdateFrequency
  oom-score-adj: oomScoreAdj
  pod-cidr: podCIDR
  pod-manifest-path: staticPodPath
  pod-max-pids: podPidsLimit
  pods-per-core: podsPerCore
  port: port
  protect-kernel-defaults: protectKernelDefaults
  provider-id: providerID
  qos-reserved: qosReserved
  read-only-port: readOnlyPort
  register-node: registerNode
  register-with-taints: registerWithTaints
  registry-burst: registryBurst
  registry-qps: registryPullQPS
  reserved-cpus: reservedSystemCPUs
  reserved-memory: reservedMemory
  resolv-conf: resolvConf
  rotate-certificates: rotateCertificates
  rotate-server-certificates: serverTLSBootstrap
  runonce: runOnce
  runtime-request-timeout: runtimeRequestTimeout
  serialize-image-pulls: serializeImagePulls
  streaming-connection-idle-timeout: streamingConnectionIdleTimeout
  sync-frequency: syncFrequency
  system-cgroups: systemCgroups
  system-reserved-cgroup: systemReservedCgroup
  system-reserved: systemReserved
  tls-cert-file: tlsCertFile
  tls-cipher-suites: tlsCipherSuites
  tls-min-version: tlsMinVersion
  tls-private-key-file: tlsPrivateKeyFile
  topology-manager-policy-options: topologyManagerPolicyOptions
  topology-manager-policy: topologyManagerPolicy
  topology-manager-scope: topologyManagerScope
  v: logging.verbosity
  vmodule: logging.vmodule
  volume-plugin-dir: volumePluginDir
  volume-stats-agg-period: volumeStatsAggPeriod

# Flags whose type --help gives wrongly, too vaguely, or not at all.
flag_types:
  azure-container-registry-config: String
  cpu-manager-policy-options: OnePair
  eviction-hard: Thresholds
  eviction-soft: Thresholds
  iptables-drop-bit: Int32
  iptables-masquerade-bit: Int32
  node-labels: Labels
  seccomp-default: Bool

# cAdvisor's flags, which exist only on Linux (cmd/kubelet/app/options/globalflags_linux.go).
linux_flags: [application-metrics-count-limit, boot-id-file, container-hints, containerd, containerd-namespace,
  enable-load-reader, event-storage-age-limit, event-storage-event-limit, global-housekeeping-interval,
  housekeeping-interval, log-cadvisor-usage, machine-id-file, storage-driver-buffer-duration, storage-driver-db,
  storage-driver-host, storage-driver-password, storage-driver-secure, storage-driver-table, storage-driver-user]

# Flags that exist only on Windows (cmd/kubelet/app/options/osflags_windows.go).
windows_flags:
  windows-priorityclass: String
  windows-service: Bool

# Flags that went before the oldest release below, by the first release that refuses them. Old guides still use them.
old_flags:
  24: [cni-bin-dir, cni-cache-dir, cni-conf-dir, docker-endpoint, experimental-dockershim-root-directory,
    image-pull-progress-deadline, network-plugin, network-plugin-mtu, non-masquerade-cidr]
  26: [add-dir-header, alsologtostderr, log-backtrace-at, log-dir, log-file, log-file-max-size, logtostderr,
    one-output, skip-headers, skip-log-headers, stderrthreshold]
  27: [container-runtime, master-service-namespace]

# "module" is the version of k8s.io/kubelet and k8s.io/component-base that has the fields. "real" says that
# builder-tests/lab/kubelets.sh installs a kubelet. A release without one is the previous release with these changes.
# A name that a release lacks here is an error, so list every new flag and gate. The gates are in the two files of
# test/compatibility_lifecycle/reference, each of which omits a few. Where the release of a removal or of a need is
# uncertain, give the later one. "settled" means stable or deprecated, and not locked.
releases:
  - minor: 29
    module: v0.29.3
    real: true
    flag_types: {topology-manager-policy-options: OnePair}
    gates:
      settled_on: [ExecProbeTimeout]
  - minor: 30
    module: v0.30.14
    real: true
    flag_types: {topology-manager-policy-options: OnePair}
  - minor: 31
    module: v0.31.14
    real: true
  - minor: 32
    module: v0.32.13
    real: true
  - minor: 33
    module: v0.33.13
    real: true
    gates:
      settled_on: [AggregatedDiscoveryRemoveBetaType, DisableNodeKubeProxyVersion, MultiCIDRServiceAllocator]
      settled_off: [SeparateCacheWatchRPC, WindowsHostNetwork]
  - minor: 34
    module: v0.34.13
    real: true
    gates:
      settled_on: [DisableAllocatorDualWrite, DynamicResourceAllocation, KubeletPodResourcesListUseActivePods,
        VolumeAttributesClass]
  - minor: 35
    module: v0.35.12
    removed_flags: [pod-infra-container-image]
    defaults: {failCgroupV1: "true"}
    removed_gates: [AllowServiceLBStatusOnNonLB, ComponentSLIs, CronJobsScheduledAnnotation, LoadBalancerIPMode,
      PodIndexLabel, ProbeHostPodSecurityStandards, SizeMemoryBackedVolumes, StatefulSetAutoDeletePVC,
      StrictCostEnforcementForVAP, StrictCostEnforcementForWebhooks, UserNamespacesPodSecurityStandards]
    gates:
      alpha: [CloudControllerManagerWatchBasedRoutesReconciliation, ConstrainedImpersonation, DRADeviceTaintRules,
        GangScheduling, GenericWorkload, ImageVolumeWithDigest, InPlacePodLevelResourcesVerticalScaling,
        MutablePVNodeAffinity, MutablePodResourcesForSuspendedJobs, MutableSchedulingDirectivesForSuspendedJobs,
        NodeDeclaredFeatures, RestartAllContainersOnContainerExits, TaintTolerationComparisonOperators,
        UserNamespacesHostNetworkSupport, VolumeLimitScaling]
      beta_off: [CRDObservedGenerationTracking, MaxUnavailableStatefulSet, PodCertificateRequest,
        StorageVersionMigrator]
      beta_on: [AuthorizePodWebsocketUpgradeCreatePermission, CSIServiceAccountTokenSecrets,
        ClearingNominatedNodeNameAfterBinding, ContainerRestartRules, DeploymentReplicaSetTerminatingReplicas,
        EnvFiles, HPAConfigurableTolerance, HostnameOverride, ImageVolume, InOrderInformersBatchProcess,
        KubeletCrashLoopBackOffMax, KubeletEnsureSecretPulledImages, MutableCSINodeAllocatableCount,
        NominatedNodeNameForExpectation, OpportunisticBatching, PodTopologyLabelsAdmission,
        StructuredAuthenticationConfigurationJWKSMetrics, WatchListClient]
      settled_off: [ChangeContainerStatusOnKubeletRestart]
      settled_on: [InformerResourceVersion]
      locked_off: [AllowOverwriteTerminationGracePeriodSeconds]
      locked_on: [AggregatedDiscoveryRemoveBetaType, DisableAllocatorDualWrite, DynamicResourceAllocation,
        ExecProbeTimeout, ImageMaximumGCAge, InPlacePodVerticalScaling, JobManagedBy, PodObservedGenerationTracking,
        PreferSameTrafficDistribution, SupplementalGroupsPolicy, SystemdWatchdog]
    # Needs on a gate that is locked on are left out, because they always hold.
    gate_needs:
      ClusterTrustBundleProjection: ClusterTrustBundle
      DRADeviceBindingConditions: DRAResourceClaimDeviceStatus
      DRADeviceTaintRules: DRADeviceTaints
      DeclarativeValidationTakeover: DeclarativeValidation
      GangScheduling: GenericWorkload
      GracefulNodeShutdownBasedOnPodPriority: GracefulNodeShutdown
      ImageVolumeWithDigest: ImageVolume
      InPlacePodLevelResourcesVerticalScaling: NodeDeclaredFeatures PodLevelResources
      MatchLabelKeysInPodTopologySpreadSelectorMerge: MatchLabelKeysInPodTopologySpread
      ProcMountType: UserNamespacesSupport
      RestartAllContainersOnContainerExits: ContainerRestartRules NodeDeclaredFeatures
      StorageVersionAPI: APIServerIdentity
      UnknownVersionInteroperabilityProxy: APIServerIdentity
      UserNamespacesHostNetworkSupport: UserNamespacesSupport
      WindowsGracefulNodeShutdown: GracefulNodeShutdown
  - minor: 36
    module: v0.36.8
    removed_gates: [CSIMigrationPortworx, HonorPVReclaimPolicy, InPlacePodVerticalScalingAllocatedStatus,
      InTreePluginPortworxUnregister, MemoryManager, ServiceTrafficDistribution, StructuredAuthorizationConfiguration,
      TopologyAwareHints, WatchFromStorageWithoutResourceVersion]
    gates:
      alpha: [CRIListStreaming, ControllerManagerReleaseLeaderElectionLockOnExit, DRAListTypeAttributes,
        DRANodeAllocatableResources, DRAResourcePoolStatus, DRAWorkloadResourceClaims,
        ManifestBasedAdmissionControlConfig, NativeHistograms, PersistentVolumeClaimUnusedSinceTime,
        PodLevelResourceManagers, PodsAPI, ShardedListAndWatch, TopologyAwareWorkloadScheduling,
        WorkloadAwarePreemption, WorkloadWithJob]
      beta_off: [DRADeviceTaintRules]
      beta_on: [AtomicFIFO, CRDObservedGenerationTracking, ClientsAllowCARotation, ClientsAllowTLSCacheGC,
        ComponentFlagz, ComponentStatusz, ConstrainedImpersonation, DRAConsumableCapacity, DRADeviceBindingConditions,
        DRADeviceTaints, DRAExtendedResource, DRAPartitionableDevices, DRAResourceClaimGranularStatusAuthorization,
        DeclarativeValidationBeta, ExtendWebSocketsToKubelet, InPlacePodLevelResourcesVerticalScaling,
        InPlacePodVerticalScalingInitContainers, MutablePodResourcesForSuspendedJobs,
        MutableSchedulingDirectivesForSuspendedJobs, NodeDeclaredFeatures, PLEGOnDemandRelist,
        RelaxedServiceNameValidation, ReloadKubeletClientCAFile, ResourceHealthStatus, ResourceHealthStatusMessage,
        RestartAllContainersOnContainerExits, StaleControllerConsistencyDaemonSet, StaleControllerConsistencyJob,
        StaleControllerConsistencyReplicaSet, StaleControllerConsistencyStatefulSet, StrictIPCIDRValidation,
        UnknownVersionInteroperabilityProxy, UnlockWhileProcessingFIFO, WatchCacheInitializationPostStartHook]
      settled_off: [DeclarativeValidationTakeover]
      settled_on: [AllowServiceExternalIPs, CustomCPUCFSQuotaPeriod, DRAPrioritizedList,
        DisableCPUQuotaWithExclusiveCPUs, MutatingAdmissionPolicy, ServiceCIDRStatusFieldWiping]
      locked_off: [GitRepoVolumeDriver, SeparateCacheWatchRPC]
      locked_on: [CSIServiceAccountTokenSecrets, DRAAdminAccess, DeclarativeValidation, DisableNodeKubeProxyVersion,
        ExternalServiceAccountTokenSigner, ImageVolume, InOrderInformers, KubeletFineGrainedAuthz, KubeletPSI,
        KubeletPodResourcesDynamicResources, KubeletPodResourcesGet, MutableCSINodeAllocatableCount, NodeLogQuery,
        ProcMountType, SELinuxChangePolicy, SELinuxMountReadWriteOncePod, UserNamespacesSupport,
        VolumeAttributesClass]
  - minor: 37
    module: v0.37.4
    removed_flags: [application-metrics-count-limit, boot-id-file, container-hints, containerd, containerd-namespace,
      enable-load-reader, event-storage-age-limit, event-storage-event-limit, global-housekeeping-interval,
      log-cadvisor-usage, machine-id-file, storage-driver-buffer-duration, storage-driver-db, storage-driver-host,
      storage-driver-password, storage-driver-secure, storage-driver-table, storage-driver-user]
    defaults: {memoryThrottlingFactor: ""}
    removed_gates: [APIServerTracing, AnonymousAuthConfigurableEndpoints, AnyVolumeDataSource,
      AuthorizeNodeWithSelectors, AuthorizeWithSelectors, BtreeWatchCache, ConsistentListFromCache, GangScheduling,
      JobBackoffLimitPerIndex, JobPodReplacementPolicy, JobSuccessPolicy, LogarithmicScaleDown,
      OrderedNamespaceDeletion, PodLifecycleSleepAction, PodLifecycleSleepActionAllowZero,
      PreventStaticPodAPIReferences, RelaxedDNSSearchValidation, ResilientWatchCacheInitialization, RetryGenerateName,
      SchedulerQueueingHints, SidecarContainers, StreamingCollectionEncodingToJSON,
      StreamingCollectionEncodingToProtobuf, StructuredAuthenticationConfiguration, WorkloadAwarePreemption]
    gates:
      alpha: [APIServerWebhookAuthenticationToken, AtomicWriteVolumeUserFields, CompositePodGroup,
        ConsistentListFromCacheSkipTimeoutFallback, DRADerivedAttributes, DRADeviceCompatibilityGroups,
        DRAOptionalNodeOperations, DRAPartitionableDevicesType, DefaultPodSysctls, EmptyDirVolumeMode,
        EvictionRequestAPI, GRPCContainerProbeTLS, H2CContainerProbe, InPlacePodVerticalScalingMemoryBackedVolumes,
        InPlacePodVerticalScalingSchedulerPreemption, InterPodAffinityHostnameFastPath,
        KubeProxyNFTablesLocalhostNodePorts, KubeletAllocatedPodsEndpoint, NodeLifecycleConditions,
        PodGroupPreemptionPolicy, SchedulerPreQueueingHints, StatefulSetRecreateStrategy, VolumeBindMountOptions]
      beta_off: [DRAFractionalCapacityRange, DRAWorkloadResourceClaims, GenericWorkload, PodAndContainerStatsFromCRI,
        PodLevelResourceManagers]
      beta_on: [AllowUnsafeMalformedObjectDeletion, ConcurrentWatchObjectDecode, EtcdRangeStream,
        ExcludeAdmissionWebhookVirtualResources, HPAGeneration, HPAOptimizedSelectorStore, HPAScaleToZero,
        HugepageAwareEviction, KubeletInUserNamespace, ManifestBasedAdmissionControlConfig, MaxUnavailableStatefulSet,
        MemoryQoS, NFTablesNetlink, NativeHistograms, NodeControllerLeaseCircuitBreaker,
        PersistentVolumeClaimUnusedSinceTime, PodLevelResourcesFixDefaulting, PodLevelResourcesFixKubeletQOSClass,
        PodsAPI, StaleControllerConsistencyHPA, StorageCapacityScoring, VolumeLimitScaling, WatchListCompression,
        WebhookRoundTripLoadBalancing]
      settled_on: [ClusterTrustBundle, ClusterTrustBundleProjection, DRADeviceTaintRules, DRADeviceTaints,
        KubeProxyIPVS, PodCertificateRequest, SELinuxMount, StorageVersionMigrator]
      locked_off: [DeclarativeValidationTakeover]
      locked_on: [DRAExtendedResource, DRAPrioritizedList, DRAResourceClaimDeviceStatus,
        DisableCPUQuotaWithExclusiveCPUs, HPAConfigurableTolerance, HostnameOverride,
        InPlacePodVerticalScalingInitContainers, NodeDeclaredFeatures, PLEGOnDemandRelist,
        PodReadyToStartContainersCondition, RelaxedServiceNameValidation, TopologyManagerPolicyOptions,
        WatchCacheInitializationPostStartHook]
    gate_needs:
      CompositePodGroup: GenericWorkload TopologyAwareWorkloadScheduling
      DRADeviceCompatibilityGroups: DRAPartitionableDevices
      DRAFractionalCapacityRange: DRAConsumableCapacity
      DRAPartitionableDevicesType: DRAPartitionableDevices DRAResourcePoolStatus
      DRAWorkloadResourceClaims: GenericWorkload
      NodeControllerLeaseCircuitBreaker: AtomicFIFO
      PodGroupPreemptionPolicy: GenericWorkload
      PodLevelResourceManagers: PodLevelResources
      PodLevelResourcesFixDefaulting: PodLevelResources
      PodLevelResourcesFixKubeletQOSClass: PodLevelResources
      ResourceHealthStatusMessage: ResourceHealthStatus
      StaleControllerConsistencyDaemonSet: AtomicFIFO
      StaleControllerConsistencyHPA: AtomicFIFO
      StaleControllerConsistencyJob: AtomicFIFO
      StaleControllerConsistencyReplicaSet: AtomicFIFO
      StaleControllerConsistencyStatefulSet: AtomicFIFO
      TopologyAwareWorkloadScheduling: GenericWorkload
      WorkloadWithJob: GenericWorkload
