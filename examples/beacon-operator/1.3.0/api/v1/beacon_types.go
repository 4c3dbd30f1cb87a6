// +groupName=monitoring.example.com
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type BeaconSpec struct {
	// URL is the address to request.
	// +kubebuilder:validation:Pattern=`^https?://`
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="URL",order=1
	URL string `json:"url"`

	// IntervalSeconds is the time between two requests.
	// +kubebuilder:default=60
	// +kubebuilder:validation:Minimum=30
	// +operator-sdk:csv:customresourcedefinitions:type=spec,xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number"}
	IntervalSeconds int32 `json:"intervalSeconds,omitempty"`

	// Method is the HTTP method of the request.
	// +kubebuilder:default=GET
	// +kubebuilder:validation:Enum=GET;HEAD;OPTIONS
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	Method string `json:"method,omitempty"`

	// Zones limits the agents to these zones.
	// +optional
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	Zones []string `json:"zones,omitempty"`
}

type BeaconStatus struct {
	// Reachable tells whether the last request succeeded.
	// +operator-sdk:csv:customresourcedefinitions:type=status
	Reachable bool `json:"reachable,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:storageversion

// Beacon checks that a web address answers.
// +operator-sdk:csv:customresourcedefinitions:resources={{Deployment,v1,beacon-agent}}
type Beacon struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   BeaconSpec   `json:"spec"`
	Status BeaconStatus `json:"status,omitempty"`
}
